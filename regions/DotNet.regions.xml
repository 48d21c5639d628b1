<?xml version="1.0" encoding="utf-8"?>
<!--
  The .NET runtime, Microsoft-Windows-DotNETRuntime. Events are given by id alone, so these regions
  do not depend on the names that a schema gives them.
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="DotNet" FriendlyName=".NET" Guid="{2ebef4cf-0bc2-4dab-9a0c-011f11e01fcf}">

    <!-- RuntimeInformation, which the runtime writes as it comes up. -->
    <Region Name="DotNet.Start" FriendlyName="Runtime start"
            Guid="{7b646192-4a1f-467c-a0dc-dc43a3fa3934}">
      <Start><Event Provider="{e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}" Id="187"/></Start>
      <Metadata>
        <Kind>Marker</Kind> <Color>#A58BD6</Color> <Routine>true</Routine>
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
        <Kind>Phase</Kind> <Color>#E8913A</Color> <Routine>true</Routine>
        <ProcessDependent>true</ProcessDependent>
        <SpecialProviders>Microsoft-Windows-DotNETRuntime</SpecialProviders>
      </Metadata>
    </Region>

    <!-- GCSuspendEEBegin to GCRestartEEEnd, which another thread may write. The label is the reason. -->
    <Region Name="DotNet.Pause" FriendlyName="GC pause" Guid="{06fc9e5e-3e43-4563-9029-8c32fd0a5c9e}">
      <Start><Event Provider="{e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}" Id="9"/></Start>
      <Stop><Event Provider="{e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}" Id="3"/></Stop>
      <Match LatestStart="true"/>
      <Naming><PayloadBased NameField="Reason"/></Naming>
      <Metadata>
        <Color>#FF6B6B</Color> <ProcessDependent>true</ProcessDependent>
        <Routine>true</Routine>
        <SpecialProviders>Microsoft-Windows-DotNETRuntime</SpecialProviders>
        <Remedy>If the process had any, record the runtime's GC keyword (0x1).</Remedy>
      </Metadata>
    </Region>

    <!-- MethodJittingStarted to MethodLoadVerbose. -->
    <Region Name="DotNet.Jit" FriendlyName="JIT" Guid="{d6fb44b0-7565-4afa-a746-2d721eb3a360}">
      <Start><Event Provider="{e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}" Id="145"/></Start>
      <Stop><Event Provider="{e13c0d23-ccbc-4e12-931b-d9cc2eee27e4}" Id="143"/></Stop>
      <Match LatestStart="true"><Event TID="true"><Payload FieldName="MethodID"/></Event></Match>
      <Naming><PayloadBased NameField="MethodName" QualifierField="MethodNamespace"/></Naming>
      <Metadata>
        <Color>#4A90E2</Color> <ProcessDependent>true</ProcessDependent>
        <Routine>true</Routine>
        <SpecialProviders>Microsoft-Windows-DotNETRuntime</SpecialProviders>
        <Remedy>If the process compiled anything, record the runtime's JIT keyword (0x10) at level 5.</Remedy>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
