apiVersion: 1
providers:
  - name: mien
    type: file
    options:
      path: /etc/grafana/dashboards
