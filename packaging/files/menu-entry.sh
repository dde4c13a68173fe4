#!/bin/sh
# Give this copy of Neuroweft a menu entry, the project files and a command, for you alone.
# "menu-entry.sh --remove" takes them away again.
set -eu
here=$(dirname "$(readlink -f "$0")")
share=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$share/applications/neuroweft.desktop
type=$share/mime/packages/neuroweft.xml
icon=$share/icons/hicolor/scalable/apps/neuroweft.svg
link=$HOME/.local/bin/neuroweft

if [ "${1:-}" = --remove ]; then
  rm -f "$entry" "$type" "$icon"
  if [ "$(readlink "$link")" = "$here/neuroweft" ]; then rm "$link"; fi
  echo "Neuroweft has left the menu. Delete $here to remove the rest."
else
  # In an Exec line % is doubled, and a quoted \ " ` or $ is escaped twice over.
  quoted=$(printf %s "$here" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
  mkdir -p "${entry%/*}" "${link%/*}"
  { grep -v ^Exec= "$here/_internal/neuroweft.desktop"; printf 'Exec="%s/neuroweft" %%F\n' "$quoted"; } >"$entry"
  install -Dm644 "$here/_internal/neuroweft.xml" "$type"
  install -Dm644 "$here/_internal/icon.svg" "$icon"
  if [ -L "$link" ] || [ ! -e "$link" ]; then ln -sf "$here/neuroweft" "$link"; fi
  echo "Neuroweft is in the menu. Run this again if you move the folder."
fi
if command -v update-mime-database >/dev/null; then update-mime-database "$share/mime" 2>/dev/null || :; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database -q "$share/applications" || :; fi
