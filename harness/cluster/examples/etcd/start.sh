# Starts member $1 with its data in $2, at the address $3. $4 has the addresses of all members, and more flags may follow.
# Short timeouts and frequent snapshots put elections and snapshots into a trial of a few seconds.
members= number=0
for host in $(echo "$4" | tr , ' '); do
    members=$members${members:+,}n$number=http://$host:2380
    number=$((number + 1))
done
name=n$1 data=$2 own=$3
shift 4
exec bin/server --name "$name" --data-dir "$data" --initial-cluster "$members" \
    --listen-peer-urls "http://$own:2380" --initial-advertise-peer-urls "http://$own:2380" \
    --listen-client-urls "http://$own:2379" --advertise-client-urls "http://$own:2379" \
    --heartbeat-interval 30 --election-timeout 180 --snapshot-count 100 \
    --enable-grpc-gateway=false --log-level warn "$@"
