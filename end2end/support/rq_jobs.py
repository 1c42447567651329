"""Jobs for RQ. `fail N` adds N and lets them fail; `work` runs those that are queued, and now they succeed."""

import os
import sys

from redis import Redis
from rq import Queue, SimpleWorker

redis = Redis.from_url(os.environ["REDIS_URI"])


def ship(order):
    if not redis.exists("mended"):
        raise TimeoutError(f"the ledger timed out after {order} ms") if order % 10 else ValueError("no address")
    redis.hincrby("deliveries", order)


if __name__ == "__main__":
    queue = Queue("orders", connection=redis)
    if sys.argv[1] == "fail":
        for order in range(1, int(sys.argv[2]) + 1):
            queue.enqueue("rq_jobs.ship", order, job_id=f"j{order}")
    else:
        redis.set("mended", 1)
    SimpleWorker([queue], connection=redis).work(burst=sys.argv[1] == "fail", logging_level="CRITICAL")
