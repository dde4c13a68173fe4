"""The disk image, signed and notarized if the environment names an identity and a keychain."""

import os
import platform
import shutil
from pathlib import Path
from typing import Any

from places import DIST, FROZEN, VERSION, WORK, run

TOOLS = ("codesign", "ditto", "hdiutil")
APP = FROZEN / "Neuroweft.app"
PROGRAM = APP / "Contents" / "MacOS" / "neuroweft"
IDENTIFIER = "org.neuroweft.Neuroweft"
SIGNING_IDENTITY = os.environ.get("MACOS_SIGNING_IDENTITY") or None


def properties() -> dict[str, Any]:
    """The app's Info.plist."""
    project = f"{IDENTIFIER}.project"
    return {
        "CFBundleShortVersionString": VERSION,
        "CFBundleVersion": VERSION,
        "LSApplicationCategoryType": "public.app-category.education",
        # pip takes the newest wheels that the build machine can run.
        "LSMinimumSystemVersion": f"{platform.mac_ver()[0].partition('.')[0]}.0",
        "NSPrincipalClass": "NSApplication",
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "Neuroweft project",
                "CFBundleTypeIconFile": "neuroweft.icns",
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [project],
            }
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": project,
                "UTTypeDescription": "Neuroweft project",
                "UTTypeConformsTo": ["public.data"],
                "UTTypeTagSpecification": {"public.filename-extension": ["neuroweft"]},
            }
        ],
    }


def pack() -> list[Path]:
    root = WORK / "image"
    shutil.rmtree(root, ignore_errors=True)
    run("ditto", APP, root / APP.name)  # which keeps the signatures' extended attributes
    shutil.copyfile(WORK / "LICENCES.txt", root / "LICENCES.txt")
    (root / "Applications").symlink_to("/Applications")
    image = DIST / f"neuroweft-{VERSION}-macos-{platform.machine()}.dmg"
    layout = ("-volname", "Neuroweft", "-fs", "HFS+", "-format", "ULMO")
    run("hdiutil", "create", "-ov", *layout, "-srcfolder", root, image)
    if SIGNING_IDENTITY:
        run("codesign", "--timestamp", "--sign", SIGNING_IDENTITY, image)
    if keychain := os.environ.get("MACOS_NOTARY_KEYCHAIN"):
        login = ("--keychain", keychain, "--keychain-profile", "neuroweft")
        run("xcrun", "notarytool", "submit", image, *login, "--wait")
        run("xcrun", "stapler", "staple", image)
    return [image]
