"""volread on DICOM files and folders that pydicom writes."""

import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import encapsulate
from volume_checks import check_unreadable, pattern, volread

STACK = pattern((4, 6, 8))
RGB = pattern((6, 8, 3), "u1")


def dataset(**attributes):
    data = Dataset()
    data.update({name: value for name, value in attributes.items() if value is not None})
    return data


def image(values, syntax=uid.ExplicitVRLittleEndian, colours=1, **attributes):
    rows, columns = values.shape[-3:-1] if colours > 1 else values.shape[-2:]
    frames = values.size // (rows * columns * colours)
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": "1.2.3.4",
        "SeriesInstanceUID": "1.2.3",
        "Rows": rows,
        "Columns": columns,
        "SamplesPerPixel": colours,
        "PlanarConfiguration": 0 if colours > 1 else None,
        "NumberOfFrames": frames if frames > 1 else None,
        "PhotometricInterpretation": "RGB" if colours > 1 else "MONOCHROME2",
        "BitsAllocated": 8 * values.itemsize,
        "BitsStored": 8 * values.itemsize,
        "HighBit": attributes.get("BitsStored", 8 * values.itemsize) - 1,
        "PixelRepresentation": int(values.dtype.kind == "i"),
        "PixelData": values.tobytes(),
    }
    data = dataset(**usual | attributes)
    data.file_meta = FileMetaDataset()
    data.file_meta.TransferSyntaxUID = syntax
    return data


def compressed(values, syntax, frames, fragments=1, **attributes):
    data = encapsulate([bytes(frame) for frame in frames], fragments, has_bot=False)
    return image(values, syntax, PixelData=data, **attributes)


def rle(values, **attributes):
    data = image(values, **attributes)
    data.compress(uid.RLELossless)
    return data


def save(path, data):
    path.parent.mkdir(exist_ok=True)
    data.save_as(path, enforce_file_format=True)


def save_series(folder, positions, last=None, **attributes):
    """Slice k of STACK is at positions[k], under a name and a number that are out of order."""
    for k, position in enumerate(positions):
        place = {"ImageOrientationPatient": [1, 0, 0, 0, 1, 0], "ImagePositionPatient": position}
        own = last if last and k == len(positions) - 1 else {}
        usual = place | {"PixelSpacing": [0.5, 0.75], "SliceThickness": 9, "InstanceNumber": 3 * k % 4}
        save(folder / f"IM{(k + 2) % 4}", image(STACK[k], **usual | attributes | own))


def axial(*heights):
    return [[0, 0, height] for height in heights]


def check_files(qc, cases, warnings=()):
    for name, (data, *_) in cases.items():
        save(qc.folder / name, data)
    for name, read in volread(qc, list(cases), warnings).items():
        read.check(*cases[name][1:])


def test_plain_pixels(qc):
    raw, bits, wide = STACK.view("u2"), pattern((3, 3, 5), "u1") % 2, pattern((2, 3, 5), "u4")
    odd, floats = pattern((3, 3, 5), "u1"), pattern((3, 5), "f4")
    planes = RGB.transpose(2, 0, 1)
    cases = {
        "implicit": (image(STACK, uid.ImplicitVRLittleEndian), STACK, "ZYX"),
        "deflated": (image(STACK, uid.DeflatedExplicitVRLittleEndian), STACK, "ZYX"),
        "big-endian": (image(STACK.astype(">i2"), uid.ExplicitVRBigEndian), STACK, "ZYX"),
        "big-endian 32": (image(wide.astype(">u4"), uid.ExplicitVRBigEndian), wide, "ZYX"),
        "odd": (image(odd), odd, "ZYX"),
        "12 bits": (image(raw, BitsStored=12), raw % 4096, "ZYX"),
        "12 signed": (image(STACK, BitsStored=12), np.int16((raw + 2048) % 4096) - 2048, "ZYX"),
        "12 high": (image(raw, BitsStored=12, HighBit=15), raw // 16, "ZYX"),
        "bits": (
            image(bits, BitsAllocated=1, BitsStored=1, PixelData=pydicom.pixels.pack_bits(bits)),
            bits,
            "ZYX",
        ),
        "floats": (image(floats, PixelData=None, FloatPixelData=floats.tobytes()), floats, "YX"),
        "inverted": (image(odd, PhotometricInterpretation="MONOCHROME1"), odd, "ZYX"),
        "palette": (image(odd, PhotometricInterpretation="PALETTE COLOR"), odd, "ZYX"),
        "rgb": (image(RGB, colours=3), RGB, "YXS"),
        "planar": (image(RGB, colours=3, PlanarConfiguration=1, PixelData=planes.tobytes()), planes, "SYX"),
        "scaled": (image(STACK, RescaleSlope="+2.5E-1", RescaleIntercept=-1024), STACK / 4 - 1024, "ZYX"),
        "film": (image(odd, FrameTime=40), odd, "TYX", [0.04, 1, 1]),
        "dose": (
            image(odd, GridFrameOffsetVector=[0, 5, 10], PixelSpacing=[2, 3]),
            odd,
            "ZYX",
            [5, 2, 3],
            "mm",
        ),
        "x-ray": (image(odd[0], ImagerPixelSpacing=[2, 3]), odd[0], "YX", [2, 3], "mm"),
    }
    halved = image(RGB, colours=3, PhotometricInterpretation="YBR_FULL_422", PixelData=RGB.tobytes()[:96])
    for name, data in [("ybr", image(RGB, colours=3, PhotometricInterpretation="YBR_FULL")), ("422", halved)]:
        cases[name] = (data, data.pixel_array, "YXS")
    check_files(qc, cases)


@pytest.mark.unsanitized
def test_files_without_a_preamble_or_with_a_tiff_in_it(qc):
    for name, implicit, little in [("a", True, True), ("b", False, True), ("c", False, False)]:
        data = image(STACK.astype("<i2" if little else ">i2"))
        del data.file_meta
        data.save_as(qc.folder / name, implicit_vr=implicit, little_endian=little)
    save(qc.folder / "d", image(STACK))
    (qc.folder / "d").write_bytes(b"II*\0" + (qc.folder / "d").read_bytes()[4:])
    # The data of this one lack the types that its transfer syntax promises.
    save(qc.folder / "e", image(STACK, uid.ImplicitVRLittleEndian))
    stated = (
        (qc.folder / "e")
        .read_bytes()
        .replace(b"\x12\x001.2.840.10008.1.2\0", b"\x14\x001.2.840.10008.1.2.1\0")
    )
    (qc.folder / "e").write_bytes(stated)
    for read in volread(qc, list("abcde")).values():
        read.check(STACK, "ZYX")


def test_compressed_pixels(qc):
    raw, small = STACK.view("u2"), pattern((2, 3, 5), "u1")
    twelve, deep = STACK >> 4, np.uint16(RGB // 128) * 300 + 5

    def j2k(frame, **options):
        return imagecodecs.jpeg2k_encode(frame, codecformat="j2k", reversible=True, **options)

    def lossless(frame):
        return imagecodecs.jpeg8_encode(frame, lossless=True, predictor=1, bitspersample=8 * frame.itemsize)

    jpeg_ls = imagecodecs.jpegls_encode
    cases = {
        "rle": (rle(STACK), STACK, "ZYX"),
        "rle odd": (rle(small), small, "ZYX"),
        "rle rgb": (rle(deep, colours=3), deep, "YXS"),
        "jpeg": (compressed(STACK, uid.JPEGLosslessSV1, map(lossless, raw), 2), STACK, "ZYX"),
        "jpeg-ls": (compressed(raw, uid.JPEGLSLossless, map(jpeg_ls, raw)), raw, "ZYX"),
        "jpeg-ls rgb": (compressed(RGB, uid.JPEGLSLossless, [jpeg_ls(RGB)], colours=3), RGB, "YXS"),
        "j2k": (compressed(STACK, uid.JPEG2000Lossless, map(j2k, STACK), 3), STACK, "ZYX"),
        "j2k 8 in 16": (compressed(np.uint16(small), uid.JPEG2000Lossless, map(j2k, small)), small, "ZYX"),
        "j2k unsigned": (
            compressed(
                twelve, uid.JPEG2000Lossless, [j2k(x, bitspersample=12) for x in raw >> 4], BitsStored=12
            ),
            twelve,
            "ZYX",
        ),
        "j2k rgb": (
            compressed(RGB, uid.JPEG2000Lossless, [j2k(RGB)], colours=3, PhotometricInterpretation="YBR_RCT"),
            RGB,
            "YXS",
        ),
    }
    check_files(qc, cases)
    frame = imagecodecs.jpeg8_encode(RGB, subsampling="444")
    save(
        qc.folder / "a",
        compressed(RGB, uid.JPEGBaseline8Bit, [frame], colours=3, PhotometricInterpretation="YBR_FULL_422"),
    )
    np.testing.assert_allclose(volread(qc, ["a"])["a"].values, imagecodecs.jpeg8_decode(frame), atol=1)


def test_an_enhanced_file_keeps_its_order_and_its_folder_is_sorted(qc):
    def enhanced(*heights):
        shared = dataset(
            PixelMeasuresSequence=[dataset(PixelSpacing=[0.5, 0.75])],
            PlaneOrientationSequence=[dataset(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        )
        groups = [
            dataset(
                PlanePositionSequence=[dataset(ImagePositionPatient=position)],
                PixelValueTransformationSequence=[dataset(RescaleSlope=k + 1, RescaleIntercept=0)],
            )
            for k, position in enumerate(axial(*heights))
        ]
        return image(
            STACK,
            uid.ImplicitVRLittleEndian,
            SharedFunctionalGroupsSequence=[shared],
            PerFrameFunctionalGroupsSequence=groups,
        )

    scaled = STACK * np.arange(1, 5)[:, None, None]
    cases = {
        "one/down": (enhanced(6, 4, 2, 0), scaled, "ZYX", [2, 0.5, 0.75], "mm"),
        "twice": (enhanced(0, 2, 0, 2), scaled, "ZYX", [1, 0.5, 0.75], "mm"),
    }
    check_files(qc, cases, ['"twice" has frames that do not follow each other'])
    volread(qc, ["one"])["one"].check(scaled[::-1], "ZYX", [2, 0.5, 0.75], "mm")


def test_series(qc):
    save_series(qc.folder / "stray", axial(-3, -0.5, 2, 4.5), {"RescaleSlope": 2, "RescaleIntercept": 1})
    for name in ["README", ".DS_Store", "._IM0.dcm"]:
        (qc.folder / "stray" / name).write_text("Not a slice")
    (qc.folder / "stray/folder").mkdir()
    report = dataset(SOPClassUID=uid.BasicTextSRStorage, SOPInstanceUID="1.9", SeriesInstanceUID="1.8")
    report.file_meta = image(STACK).file_meta
    save(qc.folder / "stray/report.dcm", report)
    # The normal of these is -x.
    save_series(
        qc.folder / "sagittal", [[x, 0, 0] for x in (9, 6, 3, 0)], ImageOrientationPatient=[0, 1, 0, 0, 0, -1]
    )
    save_series(qc.folder / "single", axial(0))
    save_series(qc.folder / "gap", axial(0, 2, 6, 8))
    save_series(qc.folder / "tilt", [[0, k, 2 * k] for k in range(4)])
    save_series(qc.folder / "numbered", [None] * 4)
    warnings = ["slices 1 and 2 are 4 mm apart", "tilt of 26.6 degrees", "instance numbers"]
    read = volread(qc, ["stray", "sagittal/", "single", "gap", "tilt", "numbered"], warnings)
    read["stray"].check(np.stack([*STACK[:3], 2.0 * STACK[3] + 1]), "ZYX", [2.5, 0.5, 0.75], "mm")
    read["single"].check(STACK[0], "YX", [0.5, 0.75], "mm")
    for name, spacing in [("sagittal/", 3), ("gap", 2), ("tilt", 2)]:
        read[name].check(STACK, "ZYX", [spacing, 0.5, 0.75], "mm")
    read["numbered"].check(STACK[[0, 3, 2, 1]], "ZYX", [1, 0.5, 0.75], "mm")


def test_folders_that_are_not_one_volume(qc):
    last_slices = {
        "series": ({"SeriesInstanceUID": "1.5", "SeriesDescription": "T2"}, '2 series.*"T2" in "IM1"'),
        "twice": ({"ImagePositionPatient": [0, 0, 1]}, '"IM1" and "IM3" lie at the same position'),
        "scout": ({"ImageOrientationPatient": [0, 1, 0, 0, 0, -1]}, "differ in orientation"),
        "size": ({"Rows": 3}, "differ in size"),
        "zoom": ({"PixelSpacing": [1, 1]}, "differ in pixel spacing"),
        "nowhere": ({"ImagePositionPatient": None}, "only one has a position"),
        "short": ({"Rows": 7}, 'in "IM1", the file is truncated'),
        "cut": ({"PixelData": None, "BitsAllocated": None}, '"IM1" is truncated'),
        "emptied": ({}, 'in "9.dcm", the content is not DICOM'),
    }
    for name, (last, _) in last_slices.items():
        save_series(qc.folder / name, axial(0, 1, 2, 3), last)
    (qc.folder / "emptied/9.dcm").touch()
    save_series(qc.folder / "unordered", [None] * 2, InstanceNumber=1)
    (qc.folder / "empty").mkdir()
    causes = {name: cause for name, (_, cause) in last_slices.items()}
    check_unreadable(qc, causes | {"unordered": "instance number", "empty": "no DICOM images"})


def test_broken_files_are_refused_and_never_end_the_process(qc):
    frame = imagecodecs.jpegls_encode(STACK[0].view("u2"))
    cases = {
        "huge": (image(STACK, Rows=65535, Columns=65535), "truncated"),
        "frames": (image(STACK, NumberOfFrames=2**31 - 1), "too short"),
        "no rows": (image(STACK, Rows=0), "not that of an image"),
        "packed": (image(STACK, BitsAllocated=12), "12 bits"),
        "fewer": (compressed(STACK, uid.JPEGLSLossless, [frame]), "4 frames, but there are 1"),
        "turned": (compressed(STACK[0].T, uid.JPEGLSLossless, [frame]), r"has the size \[6,8\]"),
        "noise": (compressed(STACK[0], uid.JPEGLosslessSV1, [STACK.tobytes()]), "damaged"),
        "video": (compressed(STACK[0], uid.MPEG2MPML, [frame]), "transfer syntax"),
    }
    for name, (data, _) in cases.items():
        save(qc.folder / name, data)
    causes = {name: cause for name, (_, cause) in cases.items()}
    wholes = {
        "plain": image(STACK),
        "rle": rle(STACK),
        "deflated": image(STACK, uid.DeflatedExplicitVRLittleEndian),
        "big-endian": image(STACK, uid.ExplicitVRBigEndian),
        "floats": image(np.float32(STACK), PixelData=None, FloatPixelData=np.float32(STACK).tobytes()),
    }
    for kind, data in wholes.items():
        save(qc.folder / kind, data)
        whole = (qc.folder / kind).read_bytes()
        for size in range(132, len(whole), 97):
            (qc.folder / f"{kind}{size}").write_bytes(whole[:size])
            causes[f"{kind}{size}"] = "(truncated|without an image)"
    check_unreadable(qc, causes)
