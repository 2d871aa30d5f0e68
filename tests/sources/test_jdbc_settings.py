"""What a database's driver is told. Nothing here connects."""

import pytest
from pyspark.sql.types import LongType, StringType, StructType

from matching.errors import MatchlakeError
from matching.sources.jdbc import reading_settings, writing_settings
from matching.sources.passwords import find_password, holds_secret


@pytest.mark.parametrize(
    "url",
    [
        "jdbc:postgresql://db:5432/crm?user=me@corp",
        "jdbc:sqlserver://db:1433;user=me@corp;useDefaultCredentials=true",
        "jdbc:oracle:thin:@db:1521/crm",
        "jdbc:oracle:thin:/@wallet",
        "jdbc:snowflake://db/?private_key_file=/keys/a.p8&authenticator=username_password_mfa",
        "jdbc:mysql://db/crm?allowPublicKeyRetrieval=true&passwordCharacterEncoding=utf8",
    ],
)
def test_a_url_without_a_secret_passes(url):
    assert not holds_secret(url)


@pytest.mark.parametrize(
    "url",
    [
        "jdbc:postgresql://db/crm?user=me&sslpassword=x",
        "jdbc:mysql://me:x@db/crm",
        "jdbc:mysql://address=(host=db)(password2=x)/crm",
        "jdbc:oracle:thin:scott/x@db:1521/crm",
        "jdbc:db2://db:50000/crm:password=x;",
        "jdbc:snowflake://db/?private_key_base64=x",
        "jdbc:snowflake://db/?private_key_file=a.p8&private_key_file_pwd=x",
        "jdbc:databricks://db:443;OAuth2Secret=x",
        "jdbc:redshift:iam://db/crm?SecretAccessKey=x",
        "jdbc:trino://db/crm?accessToken=x",
    ],
)
def test_a_secret_in_a_url_is_found(url):
    assert holds_secret(url)


def test_a_password_can_come_from_a_file(monkeypatch, tmp_path):
    monkeypatch.setenv("CRM_FILE", str(tmp_path / "password"))
    with pytest.raises(MatchlakeError, match="CRM_FILE"):
        find_password("CRM")
    (tmp_path / "password").write_text("from a file \n")
    assert find_password("CRM") == "from a file "
    monkeypatch.setenv("CRM", "from the variable")
    assert find_password("CRM") == "from the variable"


def test_mysql_is_read_by_cursor_unless_the_url_says_otherwise():
    assert reading_settings("jdbc:mysql://db/crm")["useCursorFetch"] == "true"
    assert "useCursorFetch" not in reading_settings("jdbc:mysql://db/crm?useCursorFetch=false")
    assert "useCursorFetch" not in reading_settings("jdbc:postgresql://db/crm")


def test_oracle_gets_room_for_long_texts():
    schema = StructType().add("Full `Name`", StringType()).add("size", LongType())
    types = writing_settings("jdbc:oracle:thin:@db", schema)["createTableColumnTypes"]
    assert types == "`Full ``Name``` VARCHAR(4000)"
    assert "createTableColumnTypes" not in writing_settings("jdbc:postgresql://db/crm", schema)
