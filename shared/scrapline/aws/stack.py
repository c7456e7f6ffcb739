"""A deployed stack, as its outputs describe it."""

from collections.abc import Iterator
from dataclasses import dataclass

from scrapline.aws.clients import client, explained
from scrapline.domain.errors import BadInputError, UnavailableError
from scrapline.engine.manage.health import Check


@dataclass(frozen=True, slots=True)
class Stack:
    name: str
    secret_path: str
    bucket: str
    tick_function: str
    scrape_function: str
    notify_function: str
    scrape_timeout: int
    scrape_memory: int

    @classmethod
    def describe(cls, name: str) -> "Stack":
        with explained(f"read the stack {name}"):
            stack = client("cloudformation").describe_stacks(StackName=name)["Stacks"][0]
        outputs = {
            output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", ())
        }
        try:
            return cls(
                name,
                outputs["SecretPath"],
                outputs["ArtifactBucket"],
                outputs["TickFunction"],
                outputs["ScrapeFunction"],
                outputs["NotifyFunction"],
                int(outputs["ScrapeTimeout"]),
                int(outputs["ScrapeMemory"]),
            )
        except KeyError as missing:
            raise BadInputError(
                f"The stack {name} ({stack['StackStatus']}) has no output {missing}. "
                "Name a Scrapline stack that has finished deploying."
            ) from None

    def check_functions(self) -> Iterator[Check]:
        functions = {
            "tick": self.tick_function,
            "scrape": self.scrape_function,
            "notify": self.notify_function,
        }
        for role, function in functions.items():
            try:
                with explained(f"read {function}"):
                    found = client("lambda").get_function(FunctionName=function)
            except UnavailableError as error:
                yield Check(f"{role} function", False, f"{error} If it is gone, deploy again.")
                continue
            state = found["Configuration"].get("State", "Active")
            if found.get("Concurrency", {}).get("ReservedConcurrentExecutions") == 0:
                yield Check(
                    f"{role} function",
                    False,
                    "It is throttled to zero. Remove its reserved concurrency.",
                )
            elif state != "Active":
                cure = (
                    "An idle image wakes a minute or two after an invoke; otherwise deploy again."
                )
                yield Check(f"{role} function", False, f"It is {state}. {cure}")
            else:
                yield Check(f"{role} function", True, function)
