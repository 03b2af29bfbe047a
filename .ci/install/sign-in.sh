# The approval page is driven in a real browser, behind a real TLS proxy.
apt_install chromium nginx-light openssl
export PATH="$PATH:/usr/sbin"
