import errno
import io
import json
import os
import pickle
import zipfile

import numpy as np
import pytest

import chainreg
from chainreg.protocol import model_file


@pytest.fixture
def model():
    model = chainreg.EllipsoidPacking()
    model.learn_many(np.random.default_rng(0).random((50, 2)), np.arange(50))
    return model


def rezipped(data, change, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return result.getvalue()


def test_numpy_opens_the_file(model):
    with np.load(io.BytesIO(model.to_bytes()), allow_pickle=False) as file:
        assert json.loads(file["chainreg.json"])["learner"] == "EllipsoidPacking"
        assert file["schema/columns"].dtype == np.int64


def test_a_foreign_file_is_called_foreign():
    other = io.BytesIO()
    np.savez(other, x=[1.0])
    for data in (b"", b"a,b\n1,2\n", other.getvalue()):
        with pytest.raises(ValueError, match="not a chainreg model file"):
            chainreg.from_bytes(data)


def test_a_newer_file_is_called_newer(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT", model_file.FORMAT + 1)
        data = model.to_bytes()
    with pytest.raises(ValueError, match="newer than this chainreg"):
        chainreg.from_bytes(data)


@pytest.mark.parametrize(("descr", "shape"), [("<f8", (2**40,)), ("|O", (1,)), ("<f8", (1, 1))])
def test_an_array_header_is_not_trusted(model, descr, shape):
    def forge(members):
        file = io.BytesIO()
        header = {"descr": descr, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        members["schema/columns.npy"] = file.getvalue() + bytes(8)

    with pytest.raises(ValueError, match="damaged"):
        chainreg.from_bytes(rezipped(model.to_bytes(), forge))


def test_a_compressed_file_is_not_inflated(model):
    def pad(members):
        members["padding.npy"] = bytes(10**7)

    with pytest.raises(ValueError, match="compressed"):
        chainreg.from_bytes(rezipped(model.to_bytes(), pad, zipfile.ZIP_DEFLATED))


def test_a_failed_save_keeps_the_old_file(model, tmp_path, monkeypatch):
    path = tmp_path / "model"
    model.save(path)
    before = path.read_bytes()
    model.learn_one([0.5, 0.5], 1)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*model"):
        model.save(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_saving_keeps_links_and_permissions(model, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch()
    target.chmod(0o750)  # no umask gives a new file this
    link.symlink_to(target)
    model.save(link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o750
    assert chainreg.load(target).n_rows == 50


def test_saving_replaces_only_regular_files(model, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        model.save(tmp_path / "pipe")


class Labeled(chainreg.EllipsoidPacking):
    def __init__(self, label):
        super().__init__(np.eye(2))
        self.label = label


def test_a_subclass_and_metadata_survive():
    model = Labeled("pump 7")
    model.metadata["unit"] = "kW"
    model.learn_one([0, 1], 2)
    twin = pickle.loads(pickle.dumps(model))
    assert (type(twin), twin.label, twin.n_rows) == (Labeled, "pump 7", 1)
    assert chainreg.from_bytes(model.to_bytes()).metadata == {"unit": "kW"}
