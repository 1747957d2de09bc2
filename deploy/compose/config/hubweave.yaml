# Fill in your warehouse. The workers follow edits to this file.
spool:
  path: /spool # the volume that they share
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
