AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Scrapline, scheduled web scraping with no server to run

# Nothing here has a fixed name or reserves concurrency, so the stack deploys on a new account
# and more than once in a region.

Parameters:
  SecretPath:
    Type: String
    Default: /scrapline
    AllowedPattern: ^(/[A-Za-z0-9_.-]+)+$
    ConstraintDescription: must start with a slash and not end with one
    Description: >-
      Where the SSM SecureStrings are. PATH/mongodb-uri is the database, and PATH/secrets/NAME
      is a scrap's secret. Give each stack its own path.
  TickRate:
    Type: String
    Default: rate(1 minute)
    AllowedValues: [rate(1 minute), rate(2 minutes), rate(5 minutes)]
    Description: How often due scraps are looked for.
  Partitions:
    Type: Number
    Default: 1
    AllowedValues: [1, 2, 4]
    Description: How many ticks share the claiming. One is enough for most; each uses a concurrent execution.
  Architecture:
    Type: String
    Default: x86_64
    AllowedValues: [x86_64, arm64]
    ConstraintDescription: must be x86_64 or arm64, and the one that the image was built for
    Description: The functions' processor. arm64 costs a fifth less.
  Dashboard:
    Type: String
    Default: "false"
    AllowedValues: ["false", "true"]
    Description: >-
      Host the dashboard at a public address. It needs a token in the SSM SecureString
      PATH/dashboard-token, whose holder can do all that the command line can.
  ScrapeMemory:
    Type: Number
    Default: 2048
    MinValue: 1024
    MaxValue: 10240
    Description: Megabytes for the scrape function. New accounts are often limited to 3008.
  LightMemory:
    Type: Number
    Default: 512
    MinValue: 512
    MaxValue: 10240
    Description: Megabytes for the light function, which runs the scraps of small pages that need no browser.
  ScrapeTimeout:
    Type: Number
    Default: 120
    MinValue: 15
    MaxValue: 900
    Description: Seconds for the scrape function. Keep it 10 or more above the longest scrap's timeout.
  LogRetentionDays:
    Type: Number
    Default: 14
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 180, 365]
    Description: How long logs are kept.
  AlarmEmail:
    Type: String
    Default: ""
    AllowedPattern: ^([^@\s]+@[^@\s]+)?$
    ConstraintDescription: must be a mail address, or empty
    Description: Optional. An address to mail alarms to; it must confirm the subscription.
  SubnetIds:
    Type: String
    Default: ""
    Description: Optional. Private subnets with a NAT gateway, separated by commas, for a fixed outgoing address.
  SecurityGroupIds:
    Type: String
    Default: ""
    Description: With SubnetIds, the functions' security groups, separated by commas.
  AllowNetworks:
    Type: String
    Default: ""
    Description: Optional. CIDR ranges that scraps and webhooks may reach although they are not public.
  ChromiumFlags:
    Type: String
    Default: --single-process --no-zygote --disable-gpu
    Description: Chromium's flags on Lambda.

Rules:
  SubnetsNeedSecurityGroups:
    RuleCondition: !Not [!Equals [!Ref SubnetIds, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SecurityGroupIds, ""]]
        AssertDescription: Give SecurityGroupIds together with SubnetIds.

Conditions:
  InVpc: !And [!Not [!Equals [!Ref SubnetIds, ""]], !Not [!Equals [!Ref SecurityGroupIds, ""]]]
  HostsDashboard: !Equals [!Ref Dashboard, "true"]
  MailsAlarms: !Not [!Equals [!Ref AlarmEmail, ""]]
  TwoOrMorePartitions: !Not [!Equals [!Ref Partitions, 1]]
  FourPartitions: !Equals [!Ref Partitions, 4]

Globals:
  Function:
    Architectures: [!Ref Architecture]
    # MongoDB owns retries. A late or repeated event would only find its lease gone.
    EventInvokeConfig:
      MaximumRetryAttempts: 0
      MaximumEventAgeInSeconds: 60
    VpcConfig: !If
      - InVpc
      - SubnetIds: !Split [",", !Ref SubnetIds]
        SecurityGroupIds: !Split [",", !Ref SecurityGroupIds]
      - !Ref AWS::NoValue
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        SCRAPLINE_SECRET_PATH: !Ref SecretPath
        SCRAPLINE_ALLOW_NETWORKS: !Ref AllowNetworks
        # Empty on AWS. They are declared because `sam local` overrides only what is.
        SCRAPLINE_MONGODB_URI: ""
        AWS_ENDPOINT_URL: ""
        AWS_ENDPOINT_URL_LAMBDA: ""

Resources:
  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Properties:
      LayerName: !Sub ${AWS::StackName}-core
      Description: The scrapline package and the tick's dependencies
      ContentUri: layers/core
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64, arm64]
      RetentionPolicy: Delete
    Metadata:
      BuildMethod: makefile
      BuildArchitecture: x86_64  # SAM asks for one, but the Makefile builds for both
      # So that the Makefile reaches the package without SAM copying the whole project first.
      WorkingDirectory: shared

  TickFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Claims due scraps and invokes a scrape for each
      CodeUri: functions/tick
      Handler: app.handler
      Runtime: python3.13
      Layers: [!Ref CoreLayer]
      MemorySize: 256
      Timeout: 70
      Role: !GetAtt TickRole.Arn
      LoggingConfig: {LogGroup: !Ref TickLogs}
      Environment:
        Variables:
          SCRAPLINE_ARTIFACT_BUCKET: !Ref Artifacts
          SCRAPLINE_SCRAPE_FUNCTION: !Ref ScrapeFunction
          SCRAPLINE_LIGHT_FUNCTION: !Ref LightFunction
          SCRAPLINE_NOTIFY_FUNCTION: !Ref NotifyFunction
      Events:
        Partition0:
          Type: ScheduleV2
          Properties:
            OmitName: true
            ScheduleExpression: !Ref TickRate
            Input: !Sub '{"partition": [0, ${Partitions}]}'
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
        Partition1:
          Type: ScheduleV2
          Properties:
            OmitName: true
            ScheduleExpression: !Ref TickRate
            Input: !Sub '{"partition": [1, ${Partitions}]}'
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
            State: !If [TwoOrMorePartitions, ENABLED, DISABLED]
        Partition2:
          Type: ScheduleV2
          Properties:
            OmitName: true
            ScheduleExpression: !Ref TickRate
            Input: !Sub '{"partition": [2, ${Partitions}]}'
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
            State: !If [FourPartitions, ENABLED, DISABLED]
        Partition3:
          Type: ScheduleV2
          Properties:
            OmitName: true
            ScheduleExpression: !Ref TickRate
            Input: !Sub '{"partition": [3, ${Partitions}]}'
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
            State: !If [FourPartitions, ENABLED, DISABLED]
    Metadata:
      BuildMethod: makefile

  ScrapeFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Runs one scrape
      PackageType: Image
      MemorySize: !Ref ScrapeMemory
      Timeout: !Ref ScrapeTimeout
      Role: !GetAtt ScrapeRole.Arn
      LoggingConfig: {LogGroup: !Ref ScrapeLogs}
      Environment:
        Variables:
          SCRAPLINE_ARTIFACT_BUCKET: !Ref Artifacts
          SCRAPLINE_CHROMIUM_FLAGS: !Ref ChromiumFlags
          SCRAPLINE_NOTIFY_FUNCTION: !Ref NotifyFunction
      Events:
        # An image that is idle for weeks goes inactive, as it would if every scrap were light.
        KeepActive:
          Type: ScheduleV2
          Properties:
            OmitName: true
            ScheduleExpression: rate(3 days)
            Input: '{"self_test": "keep-active", "relayed": true}'
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
    Metadata:
      DockerContext: .
      Dockerfile: functions/scrape/Dockerfile
      DockerTag: latest

  # The scrape function with less memory. SAM builds the image once, since the metadata is the same.
  LightFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Runs one scrape of a small page that needed no browser
      PackageType: Image
      MemorySize: !Ref LightMemory
      Timeout: !Ref ScrapeTimeout
      Role: !GetAtt ScrapeRole.Arn
      LoggingConfig: {LogGroup: !Ref ScrapeLogs}
      Environment:
        Variables:
          SCRAPLINE_ARTIFACT_BUCKET: !Ref Artifacts
          SCRAPLINE_CHROMIUM_FLAGS: !Ref ChromiumFlags
          SCRAPLINE_NOTIFY_FUNCTION: !Ref NotifyFunction
      Events:
        # This one would go inactive if no scrap were light.
        KeepActive:
          Type: ScheduleV2
          Properties:
            OmitName: true
            ScheduleExpression: rate(3 days)
            Input: '{"self_test": "keep-active", "relayed": true, "to": "light"}'
            RetryPolicy: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
    Metadata:
      DockerContext: .
      Dockerfile: functions/scrape/Dockerfile
      DockerTag: latest

  NotifyFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: Sends the deliveries that are due
      CodeUri: functions/notify
      Handler: app.handler
      Runtime: python3.13
      Layers: [!Ref CoreLayer]
      MemorySize: 512
      Timeout: 120
      Role: !GetAtt NotifyRole.Arn
      LoggingConfig: {LogGroup: !Ref NotifyLogs}
      Environment:
        Variables:
          SCRAPLINE_DASHBOARD_URL: !If [HostsDashboard, !GetAtt DashboardFunctionUrl.FunctionUrl, ""]
    Metadata:
      BuildMethod: makefile

  DashboardFunction:
    Type: AWS::Serverless::Function
    Condition: HostsDashboard
    Properties:
      Description: Serves the dashboard and its API to the holder of its token
      CodeUri: functions/dashboard
      Handler: app.handler
      Runtime: python3.13
      Layers: [!Ref CoreLayer]
      MemorySize: 1024
      Timeout: 900  # a preview waits for the scrape function, and an export may be long
      Role: !GetAtt DashboardRole.Arn
      LoggingConfig: {LogGroup: !Ref DashboardLogs}
      Environment:
        Variables:
          SCRAPLINE_ARTIFACT_BUCKET: !Ref Artifacts
          SCRAPLINE_SCRAPE_FUNCTION: !Ref ScrapeFunction
    Metadata:
      BuildMethod: makefile
      WorkingDirectory: shared

  # Not FunctionUrlConfig: `sam deploy --guided` would ask about it even with no dashboard, and
  # Enter would abort. The names are the ones that SAM gives, so a deployed address stays the same.
  DashboardFunctionUrl:
    Type: AWS::Lambda::Url
    Condition: HostsDashboard
    Properties:
      TargetFunctionArn: !Ref DashboardFunction
      AuthType: NONE  # a browser cannot sign for IAM; the app asks for its token

  DashboardFunctionUrlPublicPermissions:
    Type: AWS::Lambda::Permission
    Condition: HostsDashboard
    Properties:
      FunctionName: !Ref DashboardFunction
      Action: lambda:InvokeFunctionUrl
      Principal: "*"
      FunctionUrlAuthType: NONE

  DashboardFunctionURLInvokeAllowPublicAccess:
    Type: AWS::Lambda::Permission
    Condition: HostsDashboard
    Properties:
      FunctionName: !Ref DashboardFunction
      Action: lambda:InvokeFunction
      Principal: "*"
      InvokedViaFunctionUrl: true

  TickRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: lambda.amazonaws.com}
      ManagedPolicyArns: !If
        - InVpc
        - [!Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"]
        - !Ref AWS::NoValue
      Policies:
        - PolicyName: tick
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt TickLogs.Arn
              - Effect: Allow
                Action: ssm:GetParameter
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SecretPath}/mongodb-uri
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: [!GetAtt ScrapeFunction.Arn, !GetAtt LightFunction.Arn, !GetAtt NotifyFunction.Arn]
              - Effect: Allow
                Action: s3:DeleteObject
                Resource: !Sub ${Artifacts.Arn}/snapshots/*

  ScrapeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: lambda.amazonaws.com}
      ManagedPolicyArns: !If
        - InVpc
        - [!Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"]
        - !Ref AWS::NoValue
      Policies:
        - PolicyName: scrape
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt ScrapeLogs.Arn
              - Effect: Allow
                Action: ssm:GetParameter
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SecretPath}/mongodb-uri
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SecretPath}/secrets/*
              - Effect: Allow
                Action: [s3:PutObject, s3:GetObject, s3:DeleteObject]
                Resource: !Sub ${Artifacts.Arn}/snapshots/*
              # Without this, S3 answers for a missing file as if it had been denied.
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Artifacts.Arn
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt NotifyFunction.Arn

  NotifyRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: lambda.amazonaws.com}
      ManagedPolicyArns: !If
        - InVpc
        - [!Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"]
        - !Ref AWS::NoValue
      Policies:
        - PolicyName: notify
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt NotifyLogs.Arn
              - Effect: Allow
                Action: ssm:GetParameter
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SecretPath}/mongodb-uri
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SecretPath}/secrets/*

  DashboardRole:
    Type: AWS::IAM::Role
    Condition: HostsDashboard
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: lambda.amazonaws.com}
      ManagedPolicyArns: !If
        - InVpc
        - [!Sub "arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaVPCAccessExecutionRole"]
        - !Ref AWS::NoValue
      Policies:
        - PolicyName: dashboard
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt DashboardLogs.Arn
              - Effect: Allow
                Action: ssm:GetParameter
                Resource:
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SecretPath}/mongodb-uri
                  - !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SecretPath}/dashboard-token
              # To keep a channel's credential, and to send it a test message.
              - Effect: Allow
                Action: [ssm:GetParameter, ssm:PutParameter]
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter${SecretPath}/secrets/*
              - Effect: Allow
                Action: lambda:InvokeFunction
                Resource: !GetAtt ScrapeFunction.Arn
              - Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub ${Artifacts.Arn}/snapshots/*
                  - !Sub ${Artifacts.Arn}/evidence/*
              - Effect: Allow
                Action: [s3:PutObject, s3:GetObject, s3:AbortMultipartUpload]
                Resource: !Sub ${Artifacts.Arn}/downloads/*
              # Without this, S3 answers for a missing file as if it had been denied.
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt Artifacts.Arn

  TickLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  ScrapeLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  NotifyLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  DashboardLogs:
    Type: AWS::Logs::LogGroup
    Condition: HostsDashboard
    Properties: {RetentionInDays: !Ref LogRetentionDays}

  Artifacts:
    Type: AWS::S3::Bucket
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          # Snapshots expire by each scrap's `keep`, so the functions delete those themselves.
          - Status: Enabled
            Prefix: evidence/
            ExpirationInDays: 14
          - Status: Enabled
            Prefix: downloads/
            ExpirationInDays: 1
          - Status: Enabled
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}

  Alarms:
    Type: AWS::SNS::Topic

  AlarmMail:
    Type: AWS::SNS::Subscription
    Condition: MailsAlarms
    Properties: {TopicArn: !Ref Alarms, Protocol: email, Endpoint: !Ref AlarmEmail}

  TickStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No tick has run for ten minutes, so nothing is being scraped. Check its schedule.
      Namespace: AWS/Lambda
      MetricName: Invocations
      Dimensions: [{Name: FunctionName, Value: !Ref TickFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref Alarms]

  TickFailingAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The tick keeps failing. Run `scrapline doctor --stack STACK`.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref TickFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  BacklogAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Due scraps have waited over 20 minutes for a slot. Raise `scrapline limits`.
      Namespace: Scrapline
      MetricName: BacklogSeconds
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 1200
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  UnstartedClaimsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Claims keep being given back unstarted. Check the scrape function's log and throttles.
      Namespace: Scrapline
      MetricName: UnstartedClaims
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  DeadFiresAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A fire used up its attempts. See `scrapline runs --dead`.
      Namespace: Scrapline
      MetricName: DeadFires
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  NotifyFailingAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The notify function keeps failing, so alerts are waiting. Check its log.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref NotifyFunction}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  FailedDeliveriesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An alert has waited for its channel for over a day, or was given up. See `scrapline status`.
      Namespace: Scrapline
      MetricName: FailedDeliveries
      Dimensions: [{Name: service, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 7200  # a delivery that waits is tried hourly, and this stays in alarm between tries
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

# `scrapline --stack` reads these.
Outputs:
  TickFunction:
    Description: The tick function's name
    Value: !Ref TickFunction
  ScrapeFunction:
    Description: The scrape function's name, for invoking one scrape by hand
    Value: !Ref ScrapeFunction
  LightFunction:
    Description: The light function's name
    Value: !Ref LightFunction
  NotifyFunction:
    Description: The notify function's name
    Value: !Ref NotifyFunction
  ArtifactBucket:
    Description: Where snapshots and screenshots are kept
    Value: !Ref Artifacts
  SecretPath:
    Description: Where the SSM parameters are
    Value: !Ref SecretPath
  ScrapeTimeout:
    Description: The scrape function's timeout, in seconds
    Value: !Ref ScrapeTimeout
  ScrapeMemory:
    Description: The scrape function's memory, in megabytes
    Value: !Ref ScrapeMemory
  ScrapeLogs:
    Description: The scrape function's log group
    Value: !Ref ScrapeLogs
  AlarmTopic:
    Description: The SNS topic that alarms go to
    Value: !Ref Alarms
  DashboardUrl:
    Condition: HostsDashboard
    Description: The dashboard's address
    Value: !GetAtt DashboardFunctionUrl.FunctionUrl
