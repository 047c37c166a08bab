global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: mien
    authorization: &token
      type: Bearer  # service discovery does not assume it in every version
      credentials_file: /secrets/token/value
    # The gateway lists every replica that is running, with its `service` label.
    http_sd_configs:
      - url: http://gateway:7071/targets
        refresh_interval: 10s
        authorization: *token
