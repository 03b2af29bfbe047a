# A JDK, JUnit, JaCoCo, and Maven with the plugins that fill /usr/share/maven-repo, so that builds need no network.
apt_install default-jdk-headless maven junit4 junit5 libjacoco-java libsurefire-java \
  libmaven-resources-plugin-java libmaven-compiler-plugin-java libmaven-jar-plugin-java
