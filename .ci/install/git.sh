# Large files are committed, restored and pushed through the real Git LFS.
apt_install git-lfs
