#!/bin/bash
# Trains on several nodes: sbatch examples/train.slurm RECORDS OUT
# Every node must see both folders. A job that is requeued resumes from its last epoch.
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --requeue

WORKERS=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed 's/.*/"&:23456"/' | paste -sd,)
export WORKERS

srun --kill-on-bad-exit bash -c '
  export TF_CONFIG="{\"cluster\": {\"worker\": [$WORKERS]}, \"task\": {\"type\": \"worker\", \"index\": $SLURM_PROCID}}"
  exec tfcancer train --records "$1" --out "$2"
' worker "$1" "$2"
