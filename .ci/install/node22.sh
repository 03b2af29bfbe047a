# The protocol's conformance suite needs Node 22.
conda_install node22 nodejs=22
export NODE_22="$TOOLS/node22/bin/node"
