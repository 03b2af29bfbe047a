# A JDK, JUnit, JaCoCo, and Maven with the plugins that fill /usr/share/maven-repo, so that builds need no network.
command -v javac >/dev/null || apt_install default-jdk-headless
java_packages="maven junit4 junit5 libjacoco-java libsurefire-java
  libmaven-resources-plugin-java libmaven-compiler-plugin-java libmaven-jar-plugin-java"
dpkg -s $java_packages >/dev/null 2>&1 || apt_install $java_packages
