# shellcheck shell=bash
# shellcheck source=tests/tools/slurm-cluster.sh
. "$TESTS/tools/slurm-cluster.sh"

cluster() {
    PATH=$PATH:/usr/sbin need munged slurmctld slurmd srun
    start_cluster 1
    export BRIDLE_REMOTE=slurm
}

jobs_seen() { squeue --noheader --states=all | wc -l; }
