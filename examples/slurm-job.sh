#!/bin/sh
#SBATCH --job-name=poisson
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
#SBATCH --time=10
#
# Two ways to run under Slurm. From Gatun's folder, with its bin/ and JDK 25 on the PATH:
#
#   sbatch examples/slurm-job.sh [POINTS_PER_SIDE]
set -e

# Gatun's launcher takes the hosts and the rank count from the allocation, and binds the ranks.
gatun run examples/ConjugateGradient.java "$@"

# Or Slurm starts and binds the ranks itself, each a plain java command. --mpi=pmix works too.
srun --mpi=pmi2 java --enable-native-access=ALL-UNNAMED -cp "$(gatun classpath)" examples/ConjugateGradient.java "$@"
