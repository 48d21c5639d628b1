<?xml version="1.0" encoding="utf-8"?>
<!--
  The .NET runtime, Microsoft-Windows-DotNETRuntime. Events are given by id alone, so these regions
  are found in a trace that has no schema for them.
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="DotNet" FriendlyName=".NET" Guid="{2ebef4cf-0bc2-4dab-9a0c-011f11e01fcf}">

    <!-- RuntimeInformation, which the runtime writes as it comes up. -->
    <Region Name="DotNet.Start" FriendlyName="Runtime start"
            Guid="{7b646192-4a1f-467c-a0dc-dc43a3fa3934}">
      <Start><Event Provider="{e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}" Id="187"/></Start>
      <Metadata>
        <Kind>Marker</Kind> <Color>#A58BD6</Color>
        <ProcessDependent>true</ProcessDependent>
        <SpecialProviders>Microsoft-Windows-DotNETRuntime</SpecialProviders>
      </Metadata>
    </Region>

    <!-- GCStart to GCEnd. A start that is logged twice counts once under the launch rules. -->
    <Region Name="DotNet.Collection" FriendlyName="Garbage collection"
            Guid="{0622a724-e95a-435d-9e0f-0bbf5de731ce}">
      <Start><Event Provider="{e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}" Id="1"/></Start>
      <Stop><Event Provider="{e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}" Id="2"/></Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#E8913A</Color>
        <ProcessDependent>true</ProcessDependent>
        <SpecialProviders>Microsoft-Windows-DotNETRuntime</SpecialProviders>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
