<?xml version="1.0" encoding="utf-8"?>
<!--
  Time spent on disks, from the kernel logger. One event ends each request and says how long it took.
  It gives only a file object, which FileIo events name: Name (opcode 0), FileCreate (32),
  FileDelete (35) and FileRundown (36).

  3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c  DiskIo
  3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c  PageFault
  90cbdc39-4a3e-11d1-84f4-0000f80464e3  FileIo
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="Windows" FriendlyName="Windows I/O" Guid="{7d5567e7-3559-43e4-bcb1-4081135f3dc0}">

    <Region Name="Windows.Read" FriendlyName="Disk read" Guid="{665ae735-33e9-4277-8f0a-cc6d08b325e8}">
      <Start><Duration Provider="{3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c}" Opcode="10" Duration="HighResResponseTime" Unit="Ticks"/></Start>
      <Stop><Event Provider="{3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c}" Opcode="10"/></Stop>
      <Lookup>
        <Since>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="0"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="32"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="36"/>
        </Since>
        <Until>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="0"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="35"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="36"/>
        </Until>
        <Payload FieldName="FileObject"/>
      </Lookup>
      <Naming><PayloadBased NameField="FileName"/></Naming>
      <Metadata>
        <Color>#56B4E9</Color> <ProcessDependent>true</ProcessDependent>
        <Routine>true</Routine>
        <Remedy>If the process had any, record with the kernel's DiskIO keyword.</Remedy>
      </Metadata>
    </Region>

    <Region Name="Windows.Write" FriendlyName="Disk write" Guid="{bd645b6d-245e-4876-84f0-9b62180300f8}">
      <Start><Duration Provider="{3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c}" Opcode="11" Duration="HighResResponseTime" Unit="Ticks"/></Start>
      <Stop><Event Provider="{3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c}" Opcode="11"/></Stop>
      <Lookup>
        <Since>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="0"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="32"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="36"/>
        </Since>
        <Until>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="0"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="35"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="36"/>
        </Until>
        <Payload FieldName="FileObject"/>
      </Lookup>
      <Naming><PayloadBased NameField="FileName"/></Naming>
      <Metadata>
        <Color>#D55E00</Color> <ProcessDependent>true</ProcessDependent>
        <Routine>true</Routine>
        <Remedy>If the process had any, record with the kernel's DiskIO keyword.</Remedy>
      </Metadata>
    </Region>

    <!-- A thread waits for a page to be read in. -->
    <Region Name="Windows.Fault" FriendlyName="Hard fault" Guid="{e1c74295-8417-4b25-b146-043e5ae67ab8}">
      <Start><Duration Provider="{3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c}" Opcode="32" Duration="InitialTime" Unit="Timestamp"/></Start>
      <Stop><Event Provider="{3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c}" Opcode="32"/></Stop>
      <Lookup>
        <Since>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="0"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="32"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="36"/>
        </Since>
        <Until>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="0"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="35"/>
          <Event Provider="{90cbdc39-4a3e-11d1-84f4-0000f80464e3}" Opcode="36"/>
        </Until>
        <Payload FieldName="FileObject"/>
      </Lookup>
      <Naming><PayloadBased NameField="FileName"/></Naming>
      <Metadata>
        <Color>#CC79A7</Color> <ProcessDependent>true</ProcessDependent>
        <Routine>true</Routine>
        <Remedy>If the process had any, record with the kernel's HardFaults keyword.</Remedy>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
