apiVersion: apps/v1
kind: Deployment
metadata:
  name: baton
spec:
  # The write lock and SQLite work within one machine, so a workspace never has two pods.
  replicas: 1
  strategy:
    type: Recreate
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Otherwise every start would change the mode of every file in the project.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: baton
          image: baton
          ports:
            - name: http
              containerPort: 3000
          envFrom:
            - configMapRef:
                name: identity
            - configMapRef:
                name: settings
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
            limits:
              cpu: "2"
              memory: 1Gi
          startupProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /health
              port: http
            timeoutSeconds: 5
          livenessProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 20
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          # One volume for both, so that a snapshot holds the files and their journal as of one moment.
          volumeMounts:
            - name: data
              subPath: workspace
              mountPath: /workspace
            - name: data
              subPath: state
              mountPath: /state
            - name: scratch
              mountPath: /tmp
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: baton
        - name: scratch
          emptyDir:
            sizeLimit: 1Gi
