"""`make test-s3` runs this in an environment that has tensorflow-io and moto."""

import os
from importlib.util import find_spec

import pytest

import tfcancer

HAS_EXTRA = bool(find_spec("tensorflow_io") and find_spec("moto"))


@pytest.mark.skipif(HAS_EXTRA, reason="tensorflow-io is installed")
def test_without_the_extra_the_install_command_is_given(cli):
    assert 'pip install ".[s3]"' in cli("train", "--records", "s3://bucket/records", status=2).stderr


@pytest.mark.skipif(not HAS_EXTRA, reason="needs the s3 extra and moto: run `make test-s3`")
def test_shards_on_s3_train_to_a_whole_model_with_status_0(study, python, tmp_path):
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        address = "http://{}:{}".format(*server.get_host_and_port())
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        boto3.client("s3", "us-east-1", endpoint_url=address, **keys).create_bucket(Bucket="tumours")
        settings = {"S3_ENDPOINT": address, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
        env = os.environ | settings | {name.upper(): value for name, value in keys.items()}
        python("-m", "tfcancer", "prepare", study, "--model", "fusion", "--out", "s3://tumours/records", env=env)
        python(
            "-m",
            "tfcancer.train",
            "--records",
            "s3://tumours/records",
            "--test-folds",
            "0,1",
            "--out",
            tmp_path,
            env=env,
        )
    finally:
        server.stop()
    assert tfcancer.evaluate(tfcancer.read_cohort(study), tmp_path).summary["accuracy"] > 0.9
