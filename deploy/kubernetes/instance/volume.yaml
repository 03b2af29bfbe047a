# Use a class with block storage. SQLite is not safe on NFS or SMB.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: baton
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
