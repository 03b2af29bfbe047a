# bubblewrap and nsenter for the sandbox, and the system's own pytest for the tests of run_tests.
apt_install bubblewrap util-linux python3-pytest python3-pytest-cov
