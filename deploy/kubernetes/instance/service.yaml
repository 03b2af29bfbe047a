apiVersion: v1
kind: Service
metadata:
  name: baton
spec:
  ports:
    - name: http
      port: 80
      targetPort: http
