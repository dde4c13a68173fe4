<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-neuroweft">
    <comment>Neuroweft project</comment>
    <icon name="neuroweft"/>
    <glob pattern="*.neuroweft"/>
  </mime-type>
</mime-info>
