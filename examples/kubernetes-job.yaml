# Four ranks as an indexed job, with no launcher, ssh or operator.
#
#   kubectl create secret generic poisson --from-literal=secret="$(openssl rand -hex 32)"
#   kubectl apply -f examples/kubernetes-job.yaml
#
# The image is yours: JDK 25, the jars that `gatun classpath` names in /app/lib, and ConjugateGradient.java in /app.
apiVersion: v1
kind: Service
metadata:
  name: poisson
spec:
  clusterIP: None # Gives each pod a name: poisson-INDEX.poisson
  publishNotReadyAddresses: true
  selector:
    job-name: poisson
---
apiVersion: batch/v1
kind: Job
metadata:
  name: poisson
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 0 # A rank that fails cannot join the running job again.
  template:
    spec:
      subdomain: poisson
      restartPolicy: Never
      containers:
        - name: rank
          image: your-image
          command: [java, --enable-native-access=ALL-UNNAMED, -cp, "/app/lib/*", /app/ConjugateGradient.java]
          env:
            - name: GATUN_RANK
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: GATUN_SIZE
              value: "4"
            - name: GATUN_RENDEZVOUS
              value: poisson-0.poisson:7400
            - name: GATUN_SECRET
              valueFrom:
                secretKeyRef:
                  name: poisson
                  key: secret
            - name: GATUN_START_TIMEOUT # Pods may wait for a node or an image.
              value: "600"
