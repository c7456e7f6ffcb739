"""Snapshots in the stack's bucket."""

from typing import Any

from botocore.exceptions import ClientError

from scrapline.aws.clients import client, error_code, explained


class S3Artifacts:
    def __init__(self, bucket: str) -> None:
        self._bucket = bucket

    def put(self, key: str, content: bytes) -> None:
        with explained(f"write {self.locate(key)}"):
            _s3().put_object(Bucket=self._bucket, Key=key, Body=content)

    def get(self, key: str) -> bytes | None:
        with explained(f"read {self.locate(key)}"):
            try:
                return bytes(_s3().get_object(Bucket=self._bucket, Key=key)["Body"].read())
            except ClientError as error:
                if error_code(error) == "NoSuchKey":
                    return None
                raise

    def delete(self, key: str) -> None:
        with explained(f"delete {self.locate(key)}"):
            _s3().delete_object(Bucket=self._bucket, Key=key)

    def locate(self, key: str) -> str:
        return f"s3://{self._bucket}/{key}"


def _s3() -> Any:
    # Snapshots are rare, so Lambda has often purged the connection, and each call can be repeated.
    # The waits are short because a run may have yet to be recorded.
    return client("s3", read_seconds=2, attempts=3)
