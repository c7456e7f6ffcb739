"""Print a template as CloudFormation would see it. Runs in the SAM CLI's own environment."""

import json
import sys
from pathlib import Path

from samcli.yamlhelper import yaml_parse
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator

template = yaml_parse(Path(sys.argv[1]).read_text())
for resource in template["Resources"].values():
    properties = resource.get("Properties", {})
    for key in properties.keys() & {"CodeUri", "ContentUri"}:
        properties[key] = "s3://bucket/key"
    if properties.get("PackageType") == "Image":
        properties["ImageUri"] = "image:latest"
print(json.dumps(Translator({}, Parser()).translate(template, {})))
