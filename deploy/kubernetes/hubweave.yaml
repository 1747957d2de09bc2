# Fill in your container and your warehouse. The variables come from the Secret's .env.
spool:
  azure:
    url: https://xxxx.blob.core.windows.net/hubweave
    sign_in_as: warehouse # needs the role Storage Blob Data Contributor
hubspot:
  token: ${HUBSPOT_TOKEN}
destinations:
  warehouse:
    fabric:
      tenant_id: 00000000-0000-0000-0000-000000000000
      client_id: 00000000-0000-0000-0000-000000000000
      client_secret: ${FABRIC_CLIENT_SECRET}
      server: xxxx.datawarehouse.fabric.microsoft.com
      warehouse: Sales
syncs:
  crm:
    objects: [contacts, companies, deals]
    associations: ["contacts:companies", "deals:contacts", "deals:companies"]
    frequency: daily
