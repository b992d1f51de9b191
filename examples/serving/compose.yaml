services:
  tfcancer:
    image: tensorflow/serving:2.20.0
    # The image is built for this processor alone.
    platform: linux/amd64
    # The server waits as long as `predict --timeout` does by default. Its own default is 30 seconds.
    command: --model_config_file=/config/models.config --rest_api_timeout_in_ms=120000
    ports:
      # TF Serving has no authentication, so it listens on this machine only.
      - 127.0.0.1:8501:8501
    volumes:
      - ../../saved_models:/models:ro
      - ./models.config:/config/models.config:ro
