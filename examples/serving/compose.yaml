services:
  tfcancer:
    image: tensorflow/serving:latest
    command: --model_config_file=/config/models.config
    ports:
      # TF Serving has no authentication, so it listens on this machine only.
      - 127.0.0.1:8501:8501
    volumes:
      - ../../saved_models:/models:ro
      - ./models.config:/config/models.config:ro
