"""Each of two nodes numbers its datagrams to the other, which prints where they are late or not in order.

Each also connects to the other again and again, and prints an error that follows a success.
"""

import itertools
import socket
import sys
import threading
import time

own = socket.socket(type=socket.SOCK_DGRAM)
own.bind(("", 9000))
other = sys.argv[2].split(",")[1 - int(sys.argv[1])]
listener = socket.create_server(("", 9001), backlog=1000)


def send() -> None:
    for number in itertools.count():
        own.sendto(b"%d %f" % (number, time.monotonic()), (other, 9000))
        time.sleep(0.005)


def connect() -> None:
    has_connected = False
    while True:
        try:
            socket.create_connection((other, 9001), timeout=0.05).close()
            has_connected = True
        except OSError as error:
            if has_connected:
                print(repr(error), flush=True)
        time.sleep(0.02)


def receive() -> tuple[int, float]:
    number, sent = own.recv(99).split()
    return int(number), float(sent)


threading.Thread(target=send).start()
threading.Thread(target=connect).start()
last, _ = receive()
while True:
    number, sent = receive()
    if number != last + 1:
        print("a gap" if number > last else "an old one", flush=True)
    elif time.monotonic() - sent > 0.15:
        print("a late one", flush=True)
    last = number
