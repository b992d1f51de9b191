#!/bin/bash
# Trains on several nodes: sbatch examples/train.slurm RECORDS OUT
# Every node must see both folders. A job that is requeued resumes from its last epoch.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
# The CPUs read and augment the tumours for the GPUs. Slurm's default is one.
#SBATCH --cpus-per-task=16
#SBATCH --requeue

WORKERS=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed 's/.*/"&:23456"/' | paste -sd,)
export WORKERS

# Some releases of Slurm do not pass the job's CPUs on to srun.
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" bash -c '
  export TF_CONFIG="{\"cluster\": {\"worker\": [$WORKERS]}, \"task\": {\"type\": \"worker\", \"index\": $SLURM_PROCID}}"
  exec tfcancer train --records "$1" --out "$2"
' worker "$1" "$2"
