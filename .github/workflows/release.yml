# Builds and tests the installers. For a tag such as v0.1.0 it drafts a release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # A build runs only on systems as new as the one that made it.
        os: [ubuntu-22.04, windows-2022, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      SIGN_WINDOWS: ${{ startsWith(matrix.os, 'windows') && secrets.WINDOWS_CERTIFICATE != '' }}
      SIGN_MACOS: ${{ startsWith(matrix.os, 'macos') && secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -F "__version__ = \"${GITHUB_REF_NAME#v}\"" core/neuroweft/__init__.py

      - name: Install Qt's libraries and a screen
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          cd packaging
          python -c "import linux; print(*linux.DEPENDS)" | xargs sudo apt-get install -y xvfb
      - name: Install NSIS, and find signtool
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          choco install nsis --yes --no-progress
          $programs = ${env:ProgramFiles(x86)}
          $signtool = Get-Item "$programs\Windows Kits\10\bin\10.*\x64\signtool.exe" | Select-Object -Last 1
          Add-Content $env:GITHUB_PATH "$programs\NSIS", $signtool.DirectoryName

      - name: Load the Windows certificate
        if: env.SIGN_WINDOWS == 'true'
        shell: pwsh
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          $file = "$env:RUNNER_TEMP\certificate.pfx"
          [IO.File]::WriteAllBytes($file, [Convert]::FromBase64String($env:CERTIFICATE))
          $password = ConvertTo-SecureString $env:PASSWORD -AsPlainText -Force
          $loaded = Import-PfxCertificate $file Cert:\CurrentUser\My -Password $password
          Remove-Item $file
          Add-Content $env:GITHUB_ENV "WINDOWS_CERTIFICATE_THUMBPRINT=$($loaded.Thumbprint)"
      - name: Load the macOS certificate
        if: env.SIGN_MACOS == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM: ${{ secrets.APPLE_TEAM }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db file=$RUNNER_TEMP/certificate.p12 key=$(uuidgen)
          security create-keychain -p "$key" "$keychain"
          security set-keychain-settings "$keychain"
          security unlock-keychain -p "$key" "$keychain"
          security list-keychains -d user -s "$keychain"
          base64 --decode <<<"$CERTIFICATE" >"$file"
          security import "$file" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          rm "$file"
          security set-key-partition-list -S apple-tool:,apple: -k "$key" "$keychain" >/dev/null
          echo "MACOS_SIGNING_IDENTITY=Developer ID Application" >>"$GITHUB_ENV"
          if [ -n "$APPLE_ID" ]; then
            xcrun notarytool store-credentials neuroweft --keychain "$keychain" \
              --apple-id "$APPLE_ID" --team-id "$APPLE_TEAM" --password "$APPLE_APP_PASSWORD"
            echo "MACOS_NOTARY_KEYCHAIN=$keychain" >>"$GITHUB_ENV"
          fi

      - name: Build, and run the frozen self-test
        run: python packaging/build.py

      - name: Install, test and remove the Debian package
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y ./dist/*.deb
          xvfb-run -a neuroweft self-test
          sudo apt-get purge -y neuroweft
          test ! -e /opt/neuroweft
          tar -xf dist/*.tar.xz -C "$RUNNER_TEMP"
          xvfb-run -a "$RUNNER_TEMP"/neuroweft-*/neuroweft self-test
      - name: Install, test and remove on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $folder = "$env:LOCALAPPDATA\Programs\Neuroweft"
          Start-Process (Get-Item dist\*.exe) /S -Wait
          foreach ($program in "neuroweft.exe", "neuroweft-window.exe") {
            $test = Start-Process "$folder\$program" self-test -NoNewWindow -PassThru -Wait
            if ($test.ExitCode) { throw "$program failed its self-test." }
          }
          Start-Process "$folder\uninstall.exe" /S -Wait
          if (Test-Path $folder) { throw "Files are left after uninstalling." }
      - name: Test the app in the disk image
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -readonly -mountpoint "$RUNNER_TEMP/image"
          codesign --verify --deep --strict "$RUNNER_TEMP/image/Neuroweft.app"
          "$RUNNER_TEMP/image/Neuroweft.app/Contents/MacOS/neuroweft" self-test

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.os }}
          path: dist/
          compression-level: 0

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum neuroweft* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes neuroweft* SHA256SUMS
