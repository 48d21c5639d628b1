<?xml version="1.0" encoding="utf-8"?>
<!--
  The load of a page in Chromium or a browser built on it, as JSON or as a Perfetto trace.

  Each document logs a second navigationStart with no URL, which is no new page. The browser's own
  pages count as routine, so that the default process is that of the page being tested.
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="Chromium" FriendlyName="Chromium" Guid="{4aadf56f-f1a1-47f2-b32f-80effe97e296}">

    <!-- To the end of the load event. A navigation that is abandoned gives way to the frame's next. -->
    <Region Name="Chromium.Load" FriendlyName="Page load" Guid="{457f8f33-cd8c-4569-89e7-46baf6366fbe}">
      <Start>
        <Event Provider="blink.user_timing" Name="navigationStart"/>
        <PayloadIdentifier FieldName="data.isLoadingMainFrame" FieldValue="true"/>
        <PayloadIdentifier FieldName="data.documentLoaderURL" FieldValue=":" FieldValueRelationship="Contains"/>
      </Start>
      <Stop><Event Provider="blink.user_timing" Name="loadEventEnd"/></Stop>
      <Match LatestStart="true"><Event><Payload FieldName="frame"/></Event></Match>
      <Naming><PayloadBased NameField="data.documentLoaderURL"/></Naming>
      <Metadata>
        <Color>#4A90E2</Color> <ProcessDependent>true</ProcessDependent>
        <RoutineLabels>(about|chrome|chrome-[a-z]+|devtools|edge):.*</RoutineLabels>
        <Remedy>Record the whole load of a page, with the categories blink.user_timing and loading.</Remedy>
      </Metadata>
    </Region>

    <Region Name="Chromium.Paint" FriendlyName="First contentful paint" Guid="{44eaa896-686f-45a9-996d-cdd9d2046790}">
      <Start>
        <Event Provider="blink.user_timing" Name="navigationStart"/>
        <PayloadIdentifier FieldName="data.isLoadingMainFrame" FieldValue="true"/>
        <PayloadIdentifier FieldName="data.documentLoaderURL" FieldValue=":" FieldValueRelationship="Contains"/>
      </Start>
      <Stop><Event Provider="loading" Name="firstContentfulPaint"/></Stop>
      <Match><Event><Payload FieldName="data.navigationId"/></Event></Match>
      <Naming><PayloadBased NameField="data.documentLoaderURL"/></Naming>
      <Metadata>
        <Color>#009E73</Color> <ProcessDependent>true</ProcessDependent>
        <RoutineLabels>(about|chrome|chrome-[a-z]+|devtools|edge):.*</RoutineLabels>
        <Remedy>Record the whole load of a page, with the categories blink.user_timing and loading.</Remedy>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
