<?xml version="1.0" encoding="utf-8"?>
<!--
  The launch of a WinUI app. The first six regions need only events that Windows and XAML write.
  "App ready to interact" is logged by the app itself, and the last four need a test harness and an
  app that log their own milestones.

  The regions have the names and bounds of those in Microsoft's XamlTimeline, so that figures from
  the two tools compare. Each has a Kind, and so follows the launch rules of docs/regions.md.

  ee97cdc4-b095-5c70-6e37-a541eb74c2b5  Microsoft.Windows.AppLifeCycle.UI
  22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716  Microsoft-Windows-Kernel-Process
  5526aed1-f6e5-5896-cbf0-27d9f59b6be7  Microsoft.Windows.ApplicationModel.DesktopAppx
  a9da4dcc-e78e-5ce7-4078-411a9928f082  Microsoft.Windows.CoreApplication
  531a35ab-63ce-4bcf-aa98-f88c7a89e455  Microsoft-Windows-XAML
  ef00584a-2655-462c-bc24-e7de630e7fbf  Microsoft.Windows.AppLifeCycle
  49f456c1-1095-4bf7-8e60-8a01e2cecfbd  the harness that starts the app
  fd80d616-e92b-4b2b-9bed-131ada36a8fd  the app's own milestones
-->
<InstrumentationManifest><Instrumentation><Regions>
  <RegionRoot Name="XamlAppLaunch" FriendlyName="XAML App Launch" Guid="{4928b053-6fa6-4280-b383-66cbf85b37d8}">

    <!-- The shell logs the request, with the app's id. -->
    <Region Name="Launch.Click" FriendlyName="UserClick"
            Guid="{140086de-8851-4f36-9f84-04166c032b43}">
      <Start>
        <Event Provider="{ee97cdc4-b095-5c70-6e37-a541eb74c2b5}" Name="AppLaunch_UserClick"/>
        <PayloadIdentifier FieldName="appId" FieldValue="${ProcessName}"/>
      </Start>
      <Metadata>
        <Kind>Marker</Kind> <Color>#FFB300</Color>
        <SpecialProviders>
          Microsoft.Windows.AppLifeCycle.UI;
          Microsoft.Windows.ShellExecute
        </SpecialProviders>
      </Metadata>
    </Region>

    <!-- The app has no process yet, so all the work here is that of others. -->
    <Region Name="Launch.BeforeProcess" FriendlyName="Pre-Process"
            Guid="{1e692d32-8927-4921-912f-7b51cacfd85b}">
      <Start>
        <Event Provider="{ee97cdc4-b095-5c70-6e37-a541eb74c2b5}" Name="AppLaunch_UserClick"/>
        <PayloadIdentifier FieldName="appId" FieldValue="${ProcessName}"/>
      </Start>
      <Stop>
        <Event Provider="{22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716}" Id="1" Name="ProcessStart"/>
        <PayloadIdentifier FieldName="ImageName" FieldValue="${ProcessName}"/>
      </Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#803E75</Color>
        <SpecialProviders>
          Microsoft.Windows.ShellExecute;
          Microsoft-Windows-Shell-Launcher;
          Microsoft-Windows-Immersive-Shell;
          Microsoft.Windows.AppLifeCycle.UI
        </SpecialProviders>
      </Metadata>
    </Region>

    <!-- Written by the creator of the process, so only its payload names the app. -->
    <Region Name="Launch.Created" FriendlyName="ProcessStart"
            Guid="{de8cdb4a-526d-46d6-8294-bba8f3a5a723}">
      <Start>
        <Event Provider="{22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716}" Id="1" Name="ProcessStart"/>
        <PayloadIdentifier FieldName="ImageName" FieldValue="${ProcessName}"/>
      </Start>
      <Metadata>
        <Kind>Marker</Kind> <Color>#FF6B6B</Color>
        <SpecialProviders>Microsoft-Windows-Kernel-Process</SpecialProviders>
      </Metadata>
    </Region>

    <!-- A packaged app waits while a service builds its container. -->
    <Region Name="Launch.Container" FriendlyName="Packaged App Init"
            Guid="{69e800a6-4201-466f-911c-d35612478907}">
      <Start>
        <Event Provider="{22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716}" Id="1" Name="ProcessStart"/>
        <PayloadIdentifier FieldName="ImageName" FieldValue="${ProcessName}"/>
      </Start>
      <Stop>
        <Event Provider="{5526aed1-f6e5-5896-cbf0-27d9f59b6be7}" Name="AddProcessToHeliumContainer"/>
        <PayloadIdentifier FieldName="specifyingMoniker" FieldValue="${ProcessName}"/>
      </Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#4A90E2</Color> <PackagedOnly>true</PackagedOnly>
        <SpecialProviders>
          Microsoft.Windows.ApplicationModel.DesktopAppx;
          Microsoft.Windows.HostActivityManager;
          Microsoft.Windows.AppxCreateProcessExtensions
        </SpecialProviders>
      </Metadata>
    </Region>

    <!-- Libraries are checked and loaded, until the app creates its application object. -->
    <Region Name="Launch.Native" FriendlyName="Native Bring-up"
            Guid="{d3dd3e35-8308-48a2-b390-98b15e8a1747}">
      <Start>
        <Event Provider="{5526aed1-f6e5-5896-cbf0-27d9f59b6be7}" Name="AddProcessToHeliumContainer"/>
        <PayloadIdentifier FieldName="specifyingMoniker" FieldValue="${ProcessName}"/>
      </Start>
      <Stop><Event Provider="{a9da4dcc-e78e-5ce7-4078-411a9928f082}" Name="AppCreation"/></Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#F78FB3</Color> <PackagedOnly>true</PackagedOnly>
        <ProcessDependentEnd>true</ProcessDependentEnd>
        <SpecialProviders>
          Microsoft-Windows-CodeIntegrity;
          Microsoft-Antimalware-AMFilter;
          CombaseTraceLoggingProvider;
          Microsoft.Windows.CoreApplication
        </SpecialProviders>
      </Metadata>
    </Region>

    <!-- From the start of the XAML core to the end of the 15th frame, or of the last if there are fewer. -->
    <Region Name="Launch.Xaml" FriendlyName="XAML"
            Guid="{63898831-5676-45fd-87f4-efc89d19b1ea}">
      <Start><Event Provider="{531a35ab-63ce-4bcf-aa98-f88c7a89e455}" Id="31" Name="InitializeCore"/></Start>
      <Stop><Event Provider="{531a35ab-63ce-4bcf-aa98-f88c7a89e455}" Name="Frame"/></Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#56B4E9</Color>
        <ProcessDependent>true</ProcessDependent>
        <XamlEndHeuristic>true</XamlEndHeuristic>
        <SpecialProviders>
          Microsoft-Windows-XAML;
          CombaseTraceLoggingProvider;
          Microsoft-Windows-CodeIntegrity
        </SpecialProviders>
      </Metadata>
    </Region>

    <!-- The first life-cycle event with AppLaunch in its name that the app itself logs. -->
    <Region Name="Launch.Ready" FriendlyName="App ready to interact"
            Guid="{34b6017e-513a-4297-951c-11c4b0c3173e}">
      <Start><Event Provider="{ef00584a-2655-462c-bc24-e7de630e7fbf}" Name="AppLaunch"/></Start>
      <Metadata>
        <Kind>Marker</Kind> <Color>#009E73</Color>
        <Remedy>
          The app itself logs this event, as Calculator does; Windows and XAML do not. Unless the app
          logs it, recording again would change nothing.
        </Remedy>
        <ProcessDependent>true</ProcessDependent>
        <SpecialProviders>Microsoft-Windows-XAML</SpecialProviders>
      </Metadata>
    </Region>

    <!-- PreLaunch names no app: it pairs with the next start of any. -->
    <Region Name="Milestones.Spawn" FriendlyName="PreLaunch_To_ProcessStart"
            Guid="{53472f69-a493-4abf-9209-f2e296246c41}">
      <Start><Event Provider="{49f456c1-1095-4bf7-8e60-8a01e2cecfbd}" Name="PreLaunch"/></Start>
      <Stop>
        <Event Provider="{22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716}" Name="ProcessStart"/>
        <PayloadIdentifier FieldName="ImageName" FieldValue="${ProcessName}"/>
      </Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#E69F00</Color>
        <Remedy>A test harness must log PreLaunch. Without one, recording again would change nothing.</Remedy>
        <SpecialProviders>
          Microsoft.Windows.ShellExecute;
          Microsoft-Windows-Kernel-Process;
          Microsoft.Windows.AppLifeCycle.UI
        </SpecialProviders>
      </Metadata>
    </Region>

    <!-- The loader's work, up to the app's entry point. -->
    <Region Name="Milestones.Load" FriendlyName="ProcessStart_To_WinMainEntry"
            Guid="{33451919-2ab2-44ea-a4c5-72e3d0231cd7}">
      <Start>
        <Event Provider="{22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716}" Name="ProcessStart"/>
        <PayloadIdentifier FieldName="ImageName" FieldValue="${ProcessName}"/>
      </Start>
      <Stop>
        <Event Provider="{fd80d616-e92b-4b2b-9bed-131ada36a8fd}" Name="wWinMainEntry"/>
        <PayloadIdentifier FieldName="AppName" FieldValue="${ProcessName}"/>
      </Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#D55E00</Color>
        <Remedy>The app itself must log its milestones. Unless it does, recording again would change nothing.</Remedy>
        <SpecialProviders>
          Microsoft-Windows-Kernel-Process;
          Microsoft.Windows.ApplicationModel.DesktopAppx;
          Microsoft.Windows.CoreApplication;
          Microsoft-Windows-CodeIntegrity
        </SpecialProviders>
      </Metadata>
    </Region>

    <!-- The app's own start-up, until it has something to show. -->
    <Region Name="Milestones.Render" FriendlyName="WinMainEntry_To_FirstFrameRender"
            Guid="{f682439d-4c41-4535-8d85-e80545b1fdc5}">
      <Start>
        <Event Provider="{fd80d616-e92b-4b2b-9bed-131ada36a8fd}" Name="wWinMainEntry"/>
        <PayloadIdentifier FieldName="AppName" FieldValue="${ProcessName}"/>
      </Start>
      <Stop>
        <Event Provider="{fd80d616-e92b-4b2b-9bed-131ada36a8fd}" Name="FirstRender"/>
        <PayloadIdentifier FieldName="AppName" FieldValue="${ProcessName}"/>
      </Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#CC79A7</Color>
        <Remedy>The app itself must log its milestones. Unless it does, recording again would change nothing.</Remedy>
        <SpecialProviders>
          Microsoft-Windows-XAML;
          Microsoft.Windows.CoreApplication;
          CombaseTraceLoggingProvider
        </SpecialProviders>
      </Metadata>
    </Region>

    <!-- The window is up, and the app is still busy. -->
    <Region Name="Milestones.Settle" FriendlyName="FirstFrameRender_To_ReadyToInteract"
            Guid="{b0b073e0-01fe-4d5c-a01f-8bb32b3e2abe}">
      <Start>
        <Event Provider="{fd80d616-e92b-4b2b-9bed-131ada36a8fd}" Name="FirstRender"/>
        <PayloadIdentifier FieldName="AppName" FieldValue="${ProcessName}"/>
      </Start>
      <Stop>
        <Event Provider="{fd80d616-e92b-4b2b-9bed-131ada36a8fd}" Name="FirstIdle"/>
        <PayloadIdentifier FieldName="AppName" FieldValue="${ProcessName}"/>
      </Stop>
      <Metadata>
        <Kind>Phase</Kind> <Color>#50C878</Color>
        <Remedy>The app itself must log its milestones. Unless it does, recording again would change nothing.</Remedy>
        <SpecialProviders>
          Microsoft-Windows-XAML;
          Microsoft.Windows.CoreApplication;
          CombaseTraceLoggingProvider
        </SpecialProviders>
      </Metadata>
    </Region>

  </RegionRoot>
</Regions></Instrumentation></InstrumentationManifest>
