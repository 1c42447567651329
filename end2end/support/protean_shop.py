"""A small Protean domain, run as `protean_shop.py engine` or `protean_shop.py observatory PORT`.

A handler fails while the Redis hash `test:errors` has a text under its name. Each delivery is added to the list
`test:deliveries:<handler>`.
"""

import logging
import os
import sys

import redis
from protean import Domain, handle
from protean.fields import String
from protean.utils.eventing import Message

URI = os.environ["REDIS_URI"]
RETRIES = {"max_retries": 2, "retry_delay_seconds": 0, "enable_dlq": True}
BREAKER = {"circuit_breaker_threshold": int(os.environ["BREAKER"])}

store = redis.Redis.from_url(URI, decode_responses=True)
domain = Domain(
    name="shop",
    config={
        "brokers": {"default": {"provider": "redis", "URI": URI}},
        "server": {
            "default_subscription_type": "stream",
            "stream_subscription": {**RETRIES, "blocking_timeout_ms": 20},
            "broker_subscription": RETRIES,
            "health": {"enabled": False},
        },
    },
)


def deliver(handler, key):
    store.rpush(f"test:deliveries:{handler}", key)
    if error := store.hget("test:errors", handler):
        raise RuntimeError(error.replace("{key}", key))


@domain.aggregate
class Order:
    key = String()


@domain.event(part_of=Order)
class OrderPlaced:
    key = String()


@domain.aggregate
class Payment:
    key = String()


@domain.event(part_of=Payment)
class PaymentTaken:
    key = String()


@domain.event_handler(part_of=Order, subscription_config=BREAKER)
class ShipOrder:
    @handle(OrderPlaced)
    def on(self, event):
        deliver("ShipOrder", event.key)


@domain.event_handler(part_of=Order, subscription_config=BREAKER)
class EmailCustomer:
    @handle(OrderPlaced)
    def on(self, event):
        deliver("EmailCustomer", event.key)


@domain.event_handler(part_of=Payment, subscription_config=BREAKER)
class BookPayment:
    @handle(PaymentTaken)
    def on(self, event):
        deliver("BookPayment", event.key)


@domain.command(part_of=Payment)
class Refund:
    key = String()


@domain.command_handler(part_of=Payment, subscription_config=BREAKER)
class Refunds:
    @handle(Refund)
    def on(self, command):
        deliver("Refunds", command.key)


@domain.subscriber(stream="webhooks")
class Webhooks:
    def __call__(self, payload):
        deliver("Webhooks", payload["key"])


def message(stream: str, key: str):
    """A message as Protean itself would publish it."""
    if stream == "webhooks":
        return {"key": key}
    aggregate, event = (Order, OrderPlaced) if stream == "shop::order" else (Payment, PaymentTaken)
    with domain.domain_context():
        if stream.endswith(":command"):
            domain.process(Refund(key=key), asynchronous=True)
            return domain.event_store.store.read(stream)[-1].to_dict()
        item = aggregate(key=key)
        item.raise_(event(key=key))
        return Message.from_domain_object(item._events[-1]).to_dict()


domain.init(traverse=False)
if sys.argv[1] == "engine":
    from protean.server.engine import Engine

    logging.disable(logging.CRITICAL)
    with domain.domain_context():
        Engine(domain).run()
else:
    from protean.server.observatory import Observatory

    observatory = Observatory(domains=[domain])
    observatory.app.get("/test/message")(message)
    observatory.run(host="127.0.0.1", port=int(sys.argv[2]))
