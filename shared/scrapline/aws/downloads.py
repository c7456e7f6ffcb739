"""Files that are too large for a function's reply, handed over through the stack's bucket."""

from collections.abc import Mapping
from typing import IO

from boto3.s3.transfer import TransferConfig, create_transfer_manager

from scrapline.aws.clients import client, explained
from scrapline.domain.hashes import new_id

_LINK_SECONDS = 300


def offer(bucket: str, file: IO[bytes], headers: Mapping[str, str]) -> str:
    """A link to it that works for a few minutes. The bucket expires the file in a day."""
    s3, key = client("s3", read_seconds=60), f"downloads/{new_id()}"
    about = {
        "ContentType": headers.get("content-type", "application/octet-stream"),
        # Never shown there, where the dashboard's security policy does not apply.
        "ContentDisposition": headers.get("content-disposition", "attachment"),
    }
    with explained(f"write s3://{bucket}/{key}"):
        with create_transfer_manager(s3, TransferConfig()) as transfers:
            transfers.upload(file, bucket, key, extra_args=about).result()
        where = {"Bucket": bucket, "Key": key}
        return str(s3.generate_presigned_url("get_object", where, ExpiresIn=_LINK_SECONDS))
