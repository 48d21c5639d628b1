<?xml version="1.0" encoding="utf-8"?>
<!--
  The phases of a Bazel command, from its JSON profile. Each lasts from its marker to the next.
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="Bazel" FriendlyName="Bazel" Guid="{6be4ce6d-007d-4864-979c-e51b766ea0b5}">

    <!-- The client's start, which Bazel logs as a slice. -->
    <Region Name="Bazel.Launch" FriendlyName="Launch Blaze" Guid="{3c08f71c-44d8-427d-8bb7-a5e11c6da2b4}">
      <Start><Slice Provider="build phase marker" Name="Launch Blaze"/></Start>
      <Stop><Slice Provider="build phase marker" Name="Launch Blaze"/></Stop>
      <Metadata><Color>#607D8B</Color> <ProcessDependent>true</ProcessDependent></Metadata>
    </Region>

    <Region Name="Bazel.Init" FriendlyName="Initialize command" Guid="{87602c74-61c5-4eba-8905-fca56bcd00ea}">
      <Start><Event Provider="build phase marker" Name="Initialize command"/></Start>
      <Stop><Event Provider="build phase marker"/></Stop>
      <Metadata>
        <Color>#803E75</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Not every command or version of Bazel has this phase.</Remedy>
      </Metadata>
    </Region>

    <Region Name="Bazel.Patterns" FriendlyName="Evaluate target patterns" Guid="{8e272efa-820a-4700-bfe8-fc53d40b9327}">
      <Start><Event Provider="build phase marker" Name="Evaluate target patterns"/></Start>
      <Stop><Event Provider="build phase marker"/></Stop>
      <Metadata>
        <Color>#F78FB3</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Not every command or version of Bazel has this phase.</Remedy>
      </Metadata>
    </Region>

    <Region Name="Bazel.Analysis" FriendlyName="Load and analyze dependencies" Guid="{c22b7abb-757b-4058-b52b-e3e3e8e21657}">
      <Start><Event Provider="build phase marker" Name="Load and analyze dependencies"/></Start>
      <Stop><Event Provider="build phase marker"/></Stop>
      <Metadata>
        <Color>#4A90E2</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Not every command or version of Bazel has this phase.</Remedy>
      </Metadata>
    </Region>

    <!-- Where analysis and execution overlap, this takes the place of both. -->
    <Region Name="Bazel.Interleaved" FriendlyName="Load, analyze dependencies and build artifacts" Guid="{3e34cb20-dc13-4d85-88a2-7011b4da3537}">
      <Start><Event Provider="build phase marker" Name="Load, analyze dependencies and build artifacts"/></Start>
      <Stop><Event Provider="build phase marker"/></Stop>
      <Metadata>
        <Color>#56B4E9</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Not every command or version of Bazel has this phase.</Remedy>
      </Metadata>
    </Region>

    <Region Name="Bazel.Licenses" FriendlyName="Analyze licenses" Guid="{d1f662ca-f02c-4d3e-ad91-393e0a5511f4}">
      <Start><Event Provider="build phase marker" Name="Analyze licenses"/></Start>
      <Stop><Event Provider="build phase marker"/></Stop>
      <Metadata>
        <Color>#CC79A7</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Not every command or version of Bazel has this phase.</Remedy>
      </Metadata>
    </Region>

    <Region Name="Bazel.Prepare" FriendlyName="Prepare for build" Guid="{132fbba9-d3c6-48f4-936d-3b27e98de7b2}">
      <Start><Event Provider="build phase marker" Name="Prepare for build"/></Start>
      <Stop><Event Provider="build phase marker"/></Stop>
      <Metadata>
        <Color>#E69F00</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Not every command or version of Bazel has this phase.</Remedy>
      </Metadata>
    </Region>

    <Region Name="Bazel.Execution" FriendlyName="Build artifacts" Guid="{4051cbc0-28f1-4e7d-9eda-f9a49bf0b263}">
      <Start><Event Provider="build phase marker" Name="Build artifacts"/></Start>
      <Stop><Event Provider="build phase marker"/></Stop>
      <Metadata>
        <Color>#009E73</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Not every command or version of Bazel has this phase.</Remedy>
      </Metadata>
    </Region>

    <!-- No marker follows the last phase. -->
    <Region Name="Bazel.Finish" FriendlyName="Complete build" Guid="{21336b26-a5d9-4568-82a3-a115c8368289}">
      <Start><Event Provider="build phase marker" Name="Complete build"/></Start>
      <Stop><Event Provider="build phase marker"/></Stop>
      <Match OrLastEvent="true"/>
      <Metadata>
        <Color>#A58BD6</Color> <ProcessDependent>true</ProcessDependent>
        <Remedy>Not every command or version of Bazel has this phase.</Remedy>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
