# Starts member $1 with its data in $2, at the address $3. $4 has the addresses of all members.
# Short timeouts and frequent snapshots put elections and compactions into a trial of a few seconds.
members= number=0
for host in $(echo "$4" | tr , ' '); do
    members=$members${members:+,}n$number=http://$host:2380
    number=$((number + 1))
done
exec bin/server --name "n$1" --data-dir "$2" --initial-cluster "$members" \
    --listen-peer-urls "http://$3:2380" --initial-advertise-peer-urls "http://$3:2380" \
    --listen-client-urls "http://$3:2379" --advertise-client-urls "http://$3:2379" \
    --heartbeat-interval 30 --election-timeout 180 --snapshot-count 100 --snapshot-catchup-entries 20 \
    --enable-grpc-gateway=false --log-level warn
