#!/usr/bin/env bash
# Start a one-node Slurm on loopback, run studies through profiles/slurm, kill a job midway, and compare
# the results with a local run's. Needs root, Debian's slurmctld, slurmd, slurm-client, munge and iproute2,
# and kithlab's `slurm` extra. Everything happens in namespaces of its own and ends with this script.
set -euo pipefail
repository=$(realpath "$(dirname "$0")/..")
if [ "${1:-}" != inside ]; then
  exec unshare --net --mount --pid --fork --kill-child --mount-proc bash "$0" inside
fi

export PATH="$repository/.venv/bin:$PATH" PYTHONPATH="$repository"
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
ip link set lo up
# Without a second address, name look-ups find no usable interface.
ip address add 127.0.0.2/8 dev lo

mkdir etc state spool munge
mkdir -p /etc/slurm /run/munge
cat >etc/slurm.conf <<EOF
ClusterName=loopback
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=43200
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
EOF
mount --bind etc /etc/slurm
mount --bind munge /run/munge
mungekey --create --keyfile munge/key
munged --foreground --force --key-file munge/key --seed-file munge/seed >munged.log 2>&1 &
sleep 1
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D >slurmd.log 2>&1 &
timeout 60 bash -c 'until sinfo --noheader 2>/dev/null | grep -q idle; do sleep 1; done'

cat >study.yaml <<'EOF'
studies:
  messages:
    task: contacts
    data: {name: collegemsg}
    shards: 2
    algorithms: {adamic_adar: {v: [in, und]}, user_knn: {k: [20, 100]}, stacked: {}}
EOF
kithlab run study.yaml --results local >local.log 2>&1

# Kill the first pool job that runs. A job's comment names its rule and wildcards.
(
  until job=$(squeue --states running --noheader --format '%i %k' | awk '$2 ~ /^rule_pool_/ {print $1; exit}') &&
    [ -n "$job" ] && scancel --full --signal KILL "$job"; do
    sleep 0.2
  done
  echo "$job" >killed
) &
# This cluster keeps no accounts, so jobs are watched through squeue.
kithlab run study.yaml --results cluster --profile profiles/slurm \
  --slurm-status-command squeue --slurm-no-account --slurm-init-seconds-before-status-checks 5 --seconds-between-status-checks 3

squeue --states all --noheader --format '%T %k, %C cores, %m, %l' | sort | uniq -c
test -s killed
squeue --states all --noheader --sort i --format '%i %T %m %l %k' >jobs
python - "$(cat killed)" <<'EOF'
import sys
from pathlib import Path
from tests.studies import assert_same_tables


def megabytes(memory):
    return float(memory.rstrip("MG")) * (1024 if memory.endswith("G") else 1)


def seconds(limit):
    days, _, clock = limit.rpartition("-")
    return 86400 * int(days or 0) + sum(int(part) * 60**place for place, part in enumerate(clock.split(":")[::-1]))


jobs = [line.split(maxsplit=4) for line in Path("jobs").read_text().splitlines()]
unfinished = [job for job in jobs if job[1] in ("FAILED", "CANCELLED")]
assert [job[0] for job in unfinished] == sys.argv[1:], unfinished
first, retry = (job for job in jobs if job[4] == unfinished[0][4])
assert megabytes(retry[2]) > megabytes(first[2]) and seconds(retry[3]) > seconds(first[3]), (first, retry)
assert_same_tables(Path("local"), Path("cluster"))
EOF
echo "The cluster's results equal the local run's, after one killed job was retried with more memory and time. ${SECONDS} s."
rm -r "$work"
