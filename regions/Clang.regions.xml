<?xml version="1.0" encoding="utf-8"?>
<!--
  One compilation, from clang -ftime-trace. Its events have no category. The slices called
  "Total Frontend" and so on are sums, and are not used.
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="Clang" FriendlyName="clang" Guid="{7574283d-f979-46ba-af87-fc1d7be28b69}">

    <Requires><Event Provider="(no category)" Name="ExecuteCompiler"/></Requires>

    <!-- Parsing, template instantiation and the generation of IR. -->
    <Region Name="Clang.Frontend" FriendlyName="Frontend" Guid="{759ace29-65ec-4079-a6ee-0a5bdc572443}">
      <Start><Slice Provider="(no category)" Name="Frontend"/></Start>
      <Stop><Slice Provider="(no category)" Name="Frontend"/></Stop>
      <Metadata>
        <Color>#4A90E2</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Only source code passes through the front end.</Remedy>
      </Metadata>
    </Region>

    <!-- Optimisation and code generation. -->
    <Region Name="Clang.Backend" FriendlyName="Backend" Guid="{bc543b5e-eccf-4d54-aa1a-d79d631c3564}">
      <Start><Slice Provider="(no category)" Name="Backend"/></Start>
      <Stop><Slice Provider="(no category)" Name="Backend"/></Stop>
      <Metadata>
        <Color>#E8913A</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>A compilation that fails, or only checks syntax, has none.</Remedy>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
