"""The transformed template, with its references resolved as a default deployment would."""

import re
from fnmatch import fnmatchcase

ACCOUNT = "us-east-1:123456789012"
GIVEN = {"AWS::Partition": "aws", "AWS::Region": "us-east-1", "AWS::AccountId": "123456789012"}
GIVEN |= {"AWS::StackName": "scrapline", "AWS::NoValue": None}
GIVEN |= {"DashboardFunctionUrl.FunctionUrl": "https://board.example/"}
GIVEN |= {"Artifacts": "artifacts", "Artifacts.Arn": "arn:aws:s3:::artifacts"}


class Template:
    def __init__(self, raw, **parameters):
        self.raw = raw
        self._values = (
            GIVEN | {name: p["Default"] for name, p in raw["Parameters"].items()} | parameters
        )

    def of_type(self, kind):
        resources = self.raw["Resources"].items()
        return {
            name: self.resolve(r.get("Properties", {}))
            for name, r in resources
            if r["Type"] == f"AWS::{kind}" and self._holds(r.get("Condition"))
        }

    @property
    def outputs(self):
        made = {n: o for n, o in self.raw["Outputs"].items() if self._holds(o.get("Condition"))}
        return {name: self.resolve(output["Value"]) for name, output in made.items()}

    def _holds(self, condition):
        return condition is None or self.resolve(self.raw["Conditions"][condition])

    def environment(self, function):
        return self.of_type("Lambda::Function")[function]["Environment"]["Variables"]

    def statements(self, role):
        policies = self.of_type("IAM::Role")[role]["Policies"]
        return [
            statement for policy in policies for statement in policy["PolicyDocument"]["Statement"]
        ]

    def allows(self, function, action, resource):
        role = self.of_type("Lambda::Function")[function]["Role"].removesuffix(".Arn")
        return any(
            statement["Effect"] == "Allow"
            and action in listed(statement["Action"])
            and any(fnmatchcase(resource, pattern) for pattern in listed(statement["Resource"]))
            for statement in self.statements(role)
        )

    def resolve(self, node):
        match node:
            case {"Ref": name} | {"Fn::GetAtt": str(name)}:
                return self._value(name)
            case {"Fn::GetAtt": parts}:
                return self._value(".".join(parts))
            case {"Fn::Sub": str(text)}:
                return re.sub(r"\$\{(.*?)}", lambda found: str(self._value(found[1])), text)
            case {"Fn::If": [condition, then, otherwise]}:
                return self.resolve(then if self._holds(condition) else otherwise)
            case {"Fn::Equals": pair}:
                return len(set(map(str, self.resolve(pair)))) == 1
            case {"Fn::Not": [inner]}:
                return not self.resolve(inner)
            case {"Fn::And": parts}:
                return all(self.resolve(parts))
            case {"Fn::Split": [mark, text]}:
                return self.resolve(text).split(mark)
            case dict():
                return {key: self.resolve(value) for key, value in node.items()}
            case list():
                return [self.resolve(value) for value in node]
        return node

    def _value(self, name):
        if name.endswith("Function.Arn"):
            return f"arn:aws:lambda:{ACCOUNT}:function:{name.removesuffix('.Arn')}"
        return self._values.get(name, name)


def listed(value):
    return value if isinstance(value, list) else [value]
