from email.message import EmailMessage
from pathlib import Path

from deepcluster_plugins.texts import Texts


def test_mail_is_decoded_and_other_files_are_named():
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Späte Lieferung", "shop@example.org"
    mail.set_content("Das Paket kam zu spät.", cte="base64")
    Path("texts").mkdir()
    Path("texts/1.eml").write_bytes(bytes(mail))
    Path("texts/2.txt").write_bytes("Café".encode("cp1252"))
    Path("texts/3.docx").touch()
    dataset = Texts(path="texts").load()
    assert list(dataset.x["text"]) == ["Späte Lieferung\nDas Paket kam zu spät.", "Café"]
    assert dataset.skipped == ["3.docx"]
