<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>app.mailassist.mailassist</id>
  <name>mailassist</name>
  <summary>File your mail with one key</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      mailassist learns how you file your mail and suggests three folders for each new message, with a
      reason. It works beside your usual mail client, on an IMAP account or on imported files.
    </p>
    <p>It learns on this computer, and contacts nobody but your own mail provider.</p>
  </description>
  <launchable type="desktop-id">mailassist.desktop</launchable>
  <provides>
    <binary>mailassist</binary>
    <mediatype>application/mbox</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
