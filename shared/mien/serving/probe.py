"""A container's health check: `python -m mien.serving.probe`. It imports little, to be quick."""

import sys
from dataclasses import replace

from mien.serving.channels import TLS_SCHEME, is_ready, open_channel
from mien.serving.settings import ServerSettings

if __name__ == "__main__":
    settings = ServerSettings()
    address = TLS_SCHEME * bool(settings.tls_cert) + "localhost"
    trusting = replace(settings, tls_ca=settings.tls_ca or settings.tls_cert)
    sys.exit(not is_ready(open_channel(address, trusting)))
