"""Checks of what surrounds a stack's functions: their schedule, concurrency and alarms.

Each returns what it found, or raises the cause and the cure.
"""

from datetime import timedelta
from typing import Any

from scrapline.aws.clients import client, explained
from scrapline.aws.stack import Stack
from scrapline.domain.durations import relative, roughly
from scrapline.domain.errors import UnavailableError
from scrapline.domain.plurals import count
from scrapline.manage.cost import ALARMS
from scrapline.store.meta import Meta

# A schedule fires anywhere in its minute, and the tick then has to start.
_TICK_LATENESS = timedelta(seconds=90)
_DEPLOY_AGAIN = "Deploy the stack again, or see its drift in CloudFormation."


def function_state(function: str) -> str:
    found = _function(function)
    if _reserved(found) == 0:
        raise UnavailableError("It is throttled to zero. Remove its reserved concurrency.")
    if (state := found["Configuration"].get("State", "Active")) != "Active":
        raise UnavailableError(
            f"It is {state}. An idle image wakes a minute or two after an invoke, so try again; "
            "otherwise deploy again."
        )
    return function


def schedule(stack: Stack) -> str:
    with explained("list the schedules"):
        schedules = _listed("scheduler", "list_schedules", "Schedules")
    own = [s for s in schedules if s["Target"]["Arn"].endswith(f":{stack.tick_function}")]
    enabled = [s for s in own if s["State"] == "ENABLED"]
    if len(enabled) >= stack.sizing.partitions:
        return f"enabled, every {roughly(stack.sizing.tick_every)}"
    if stopped := sorted(s["Name"] for s in own if s["State"] != "ENABLED"):
        raise UnavailableError(
            f"The schedule {stopped[0]} is disabled, so its scraps are not run. "
            "Enable it in EventBridge Scheduler."
        )
    raise UnavailableError(f"A schedule of the tick is missing. {_DEPLOY_AGAIN}")


def ticks_advance(stack: Stack, found: Meta) -> str:
    every, last = stack.sizing.tick_every, found.last_tick_at
    if last and found.now - last <= every + _TICK_LATENESS:
        return f"the last was {relative(last - found.now)}"
    seen = f"The last tick was {relative(last - found.now)}" if last else "No tick has run"
    raise UnavailableError(
        f"{seen}, but one is due every {roughly(every)}. If the stack is new, wait that long. "
        "Otherwise check its schedule, and the tick's log."
    )


def concurrency(stack: Stack, cap: int) -> str:
    with explained("read the account's concurrency"):
        available = client("lambda").get_account_settings()["AccountLimit"]
    unreserved = available["UnreservedConcurrentExecutions"]
    reserved = _reserved(_function(stack.scrape_function))
    if reserved is not None and reserved < cap:
        raise UnavailableError(
            f"The scrape function is limited to {reserved} at once, below the cap of {cap}. "
            "Remove its reserved concurrency, or lower the cap with `scrapline limits`."
        )
    beside_runs = stack.sizing.partitions + 1  # the ticks, and notify
    others = "the ticks and notify"
    if stack.has_dashboard:
        beside_runs += 2  # a page, and the scrape that makes its preview
        others = "the ticks, notify and the dashboard"
    needed = beside_runs + (cap if reserved is None else 0)
    if unreserved < needed:
        raise UnavailableError(
            f"The account allows {unreserved} functions at once, but a cap of {cap} runs, "
            f"{others} need {needed}. Ask for more in Service Quotas, or run "
            f"`scrapline limits --concurrency {max(1, unreserved - beside_runs)}`."
        )
    return f"{needed} needed, of {unreserved:,}"


def alarms(stack: Stack) -> str:
    with explained("read the alarms"):
        found = _listed("cloudwatch", "describe_alarms", "MetricAlarms", ActionPrefix=_topic(stack))
    if len(found) < ALARMS:
        raise UnavailableError(f"Only {len(found)} of the {ALARMS} alarms exist. {_DEPLOY_AGAIN}")
    if muted := [alarm["AlarmName"] for alarm in found if not alarm["ActionsEnabled"]]:
        raise UnavailableError(
            f"The actions of {', '.join(muted)} are disabled. Enable them in CloudWatch."
        )
    if ringing := [alarm for alarm in found if alarm["StateValue"] == "ALARM"]:
        causes = (f"{a['AlarmName']} is in alarm. {a.get('AlarmDescription', '')}" for a in ringing)
        raise UnavailableError(" ".join(causes))
    return f"{len(found)}, and none is in alarm"


def alarm_subscription(stack: Stack) -> str:
    with explained("read who gets the alarms"):
        found = _listed(
            "sns", "list_subscriptions_by_topic", "Subscriptions", TopicArn=_topic(stack)
        )
    if confirmed := [s for s in found if s["SubscriptionArn"].startswith("arn:")]:
        return f"{count(len(confirmed), 'subscriber')}"
    if found:
        raise UnavailableError(
            "The subscription to the alarms is not confirmed, so nobody gets them. "
            "Follow the link in the mail from AWS Notifications."
        )
    raise UnavailableError(
        "Nobody gets the alarms, so a stack that stops would go unnoticed. "
        "Deploy with `AlarmEmail`, or subscribe to the stack's AlarmTopic."
    )


def _function(name: str) -> dict[str, Any]:
    with explained(f"read {name}", cure="If it is gone, deploy again."):
        return dict(client("lambda").get_function(FunctionName=name))


def _reserved(function: dict[str, Any]) -> int | None:
    reserved: int | None = function.get("Concurrency", {}).get("ReservedConcurrentExecutions")
    return reserved


def _topic(stack: Stack) -> str:
    if stack.alarm_topic is None:
        raise UnavailableError(f"The stack has no AlarmTopic. {_DEPLOY_AGAIN}")
    return stack.alarm_topic


def _listed(service: str, call: str, key: str, **arguments: str) -> list[dict[str, Any]]:
    pages = client(service).get_paginator(call).paginate(**arguments)
    return [entry for page in pages for entry in page[key]]
