# A simulated HubSpot account and Fabric Warehouse, which `hubweave sandbox`
# serves. It updates the addresses at each start. The secrets are in .env.
hubspot:
  token: ${HUBSPOT_TOKEN}
  base_url: http://127.0.0.1:0
destinations:
  warehouse:
    fabric:
      tenant_id: ${FABRIC_TENANT_ID}
      client_id: ${FABRIC_CLIENT_ID}
      client_secret: ${FABRIC_CLIENT_SECRET}
      server: localhost:0
      warehouse: Sales
      # Only the emulator needs the rest.
      ca_file: .hubweave/sandbox/ca.pem
      endpoints:
        login: https://localhost:0
        api: https://localhost:0
        onelake: https://localhost:0
  local:
    duckdb: {path: hubweave.duckdb}
syncs:
  crm:
    destination: warehouse
    objects: [contacts, companies, deals, tickets, cars]
    associations: ["contacts:companies", "deals:contacts", "deals:companies"]
    events: [e_visited_page]
