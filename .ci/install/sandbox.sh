# bubblewrap for the sandbox, and the system's own pytest for the tests of run_tests.
command -v bwrap >/dev/null || apt_install bubblewrap
/usr/bin/python3 -c 'import pytest_cov' 2>/dev/null || apt_install python3-pytest python3-pytest-cov
