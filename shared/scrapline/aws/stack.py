"""A deployed stack, as its outputs and parameters describe it."""

import re
from dataclasses import dataclass
from datetime import timedelta

from scrapline.aws.clients import client, explained
from scrapline.domain.errors import BadInputError
from scrapline.manage.cost import Sizing

_LIGHT_MEMORY = 512  # the template's default


@dataclass(frozen=True, slots=True, kw_only=True)
class Stack:
    name: str
    secret_path: str
    bucket: str
    tick_function: str
    scrape_function: str
    light_function: str
    notify_function: str
    scrape_timeout: int
    alarm_topic: str | None
    has_dashboard: bool
    sizing: Sizing

    @classmethod
    def describe(cls, name: str) -> "Stack":
        with explained(f"read the stack {name}"):
            stack = client("cloudformation").describe_stacks(StackName=name)["Stacks"][0]
        outputs = {entry["OutputKey"]: entry["OutputValue"] for entry in stack.get("Outputs", ())}
        given = {p["ParameterKey"]: p["ParameterValue"] for p in stack.get("Parameters", ())}
        minutes = re.search(r"\d+", given.get("TickRate", ""))
        try:
            return cls(
                name=name,
                secret_path=outputs["SecretPath"],
                bucket=outputs["ArtifactBucket"],
                tick_function=outputs["TickFunction"],
                scrape_function=outputs["ScrapeFunction"],
                light_function=outputs["LightFunction"],
                notify_function=outputs["NotifyFunction"],
                scrape_timeout=int(outputs["ScrapeTimeout"]),
                alarm_topic=outputs.get("AlarmTopic"),
                has_dashboard="DashboardUrl" in outputs,
                sizing=Sizing(
                    memory_mb=int(outputs["ScrapeMemory"]),
                    light_memory_mb=int(given.get("LightMemory", _LIGHT_MEMORY)),
                    architecture=given.get("Architecture", "x86_64"),
                    tick_every=timedelta(minutes=int(minutes[0]) if minutes else 1),
                    partitions=int(given.get("Partitions", 1)),
                ),
            )
        except KeyError as missing:
            raise BadInputError(
                f"The stack {name} ({stack['StackStatus']}) has no output {missing}. "
                "Name a Scrapline stack that has finished deploying. "
                "If it is older than this command, deploy first."
            ) from None

    @property
    def functions(self) -> dict[str, str]:
        """Each function's name, by its part."""
        return {
            "scrape": self.scrape_function,
            "notify": self.notify_function,
            "tick": self.tick_function,
        }
