"""Evidence in S3. The bucket's lifecycle rule expires it."""

from botocore.exceptions import ClientError

from scrapline.aws.clients import client, error_code, explained


class S3Artifacts:
    def __init__(self, bucket: str) -> None:
        self._bucket = bucket

    def put(self, key: str, content: bytes) -> None:
        media = "image/png" if key.endswith(".png") else "text/plain; charset=utf-8"
        # Once and briefly: the run has yet to be recorded, and that matters more.
        with explained(f"write {self.locate(key)}"):
            client("s3", read_seconds=2, attempts=1).put_object(
                Bucket=self._bucket, Key=f"evidence/{key}", Body=content, ContentType=media
            )

    def get(self, key: str) -> bytes | None:
        with explained(f"read {self.locate(key)}"):
            try:
                return bytes(
                    client("s3")
                    .get_object(Bucket=self._bucket, Key=f"evidence/{key}")["Body"]
                    .read()
                )
            except ClientError as error:
                if error_code(error) == "NoSuchKey":
                    return None
                raise

    def locate(self, key: str) -> str:
        return f"s3://{self._bucket}/evidence/{key}"
